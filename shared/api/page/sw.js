// Shows pushes, acts on their buttons, and renews the subscription. It caches no file: a page with no server
// behind it could only mislead.

/**
 * What a notification is about. `request` is the oldest of `count` open requests.
 * @typedef {{path: string, tag: string, session?: string, request?: string, count?: number}} About
 * @typedef {Omit<About, "path"> & {title: string, body: string, url: string, buttons?: string[], closes?: string[],
 *   settled?: string}} Push
 *
 * The parts of the service worker's scope that are used here; tsc's DOM types lack them.
 * @typedef {{url: string, focus(): Promise<unknown>, postMessage(message: unknown): void}} Tab
 * @typedef {{data: {json(): Push}, notification: Notification, action: string, newSubscription?: PushSubscription,
 *   waitUntil(work: Promise<unknown>): void}} WorkerEvent
 * @typedef {{registration: ServiceWorkerRegistration, skipWaiting(): void,
 *   clients: {matchAll(options: object): Promise<Tab[]>, openWindow(url: string): Promise<unknown>},
 *   addEventListener(name: string, listener: (event: WorkerEvent) => void): void}} WorkerScope
 */
const worker = /** @type {WorkerScope} */ (/** @type {unknown} */ (self));

const ICON = "/icons/icon-192.png";
/** How long the stand-in for a settled request shows. */
const SETTLED_MS = 1500;
const TIMEOUT_MS = 12_000;

/** @type {Record<string, {title: string, call: (about: About) => [path: string, body?: object]}>} */
const BUTTONS = {
  allow: { title: "Allow", call: ({ request }) => [`/requests/${request}/answer`, { answer: "allow" }] },
  deny: { title: "Deny", call: ({ request }) => [`/requests/${request}/answer`, { answer: "deny" }] },
  extend: { title: "30 more minutes", call: ({ request }) => [`/requests/${request}/extend`] },
  retry: { title: "Try again", call: ({ session }) => [`/sessions/${session}/retry`] },
};

worker.addEventListener("install", () => worker.skipWaiting());

/** Pushes are handled one at a time, so that a notification is there by the time that it is to be closed. */
let handled = Promise.resolve();
worker.addEventListener("push", (event) => {
  const push = event.data.json();
  event.waitUntil((handled = handled.catch(() => {}).then(() => receive(push))));
});

worker.addEventListener("notificationclick", (event) => {
  const { notification, action } = event;
  notification.close();
  event.waitUntil(action ? press(action, notification) : show(notification.data.path ?? notification.data));
});

worker.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(renew(event.newSubscription)));

/**
 * iOS ignores `tag`, so a notification is found by the copy in its data.
 * @param {(string | undefined)[]} tags
 */
async function close(tags) {
  const shown = await worker.registration.getNotifications();
  shown.filter(({ data }) => data?.tag && tags.includes(data.tag)).forEach((notification) => notification.close());
}

/** @param {Push} push */
async function receive({ title, body, url, tag, session, request, count, buttons = [], closes = [], settled }) {
  await close([...closes, settled ?? tag]).catch(() => {});
  if (settled) {
    // A browser punishes a push that shows nothing, so something silent shows for a moment.
    const data = { path: "/", tag: "settled" };
    await worker.registration.showNotification("Settled", { tag: data.tag, silent: true, icon: ICON, data });
    setTimeout(() => close([data.tag]), SETTLED_MS);
    return;
  }
  // Only the path is kept: this device is signed in under this origin, which may differ from the link's.
  const data = { path: new URL(url, origin).pathname, tag, session, request, count, at: Date.now() };
  const actions = buttons.flatMap((action) => (BUTTONS[action] ? [{ action, title: BUTTONS[action].title }] : []));
  const options = { body, tag, renotify: true, icon: ICON, data, actions };
  await worker.registration.showNotification(title, options);
}

/**
 * A tap that has no effect must not pass for one that had.
 * @param {string} action
 * @param {Notification} notification
 */
async function press(action, { data }) {
  const { title, call } = BUTTONS[action];
  try {
    await api("POST", ...call(data));
  } catch (error) {
    const body = error instanceof Error ? error.message : String(error);
    await worker.registration.showNotification(`“${title}” was not confirmed`, { body, icon: ICON, data: { path: data.path } });
  }
}

/** @param {PushSubscription} [offered] */
async function renew(offered) {
  const options = async () => ({ userVisibleOnly: true, applicationServerKey: (await api("GET", "/push")).key });
  const subscription = offered ?? (await worker.registration.pushManager.subscribe(await options()));
  await api("POST", "/push", subscription.toJSON());
}

/** @param {string} path */
async function show(path) {
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => new URL(url).pathname === path) ?? tabs[0];
  if (!tab) return worker.clients.openWindow(path);
  tab.postMessage(path);
  return tab.focus();
}

/**
 * Calls the server as this device. As in `core/api.js`, which a classic worker cannot import, the token goes only to
 * a server that proves that it issued it.
 * @param {string} method
 * @param {string} path below `/api`
 * @param {object} [body]
 */
async function api(method, path, body) {
  const token = await (await caches.match("/token", { cacheName: "live" }))?.text();
  if (!token) throw new Error("This device is not signed in.");
  const [{ subtle }, encoder, nonce] = [crypto, new TextEncoder(), crypto.randomUUID()];
  const hex = (/** @type {ArrayBuffer} */ bytes) =>
    Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const digest = await subtle.digest("SHA-256", encoder.encode(token));
  const key = await subtle.importKey("raw", digest, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const { proof } = await send("POST", "/proof", { hint: hex(digest).slice(0, 16), nonce });
  if (proof !== hex(await subtle.sign("HMAC", key, encoder.encode(nonce)))) throw new Error("live cannot be reached");
  return send(method, path, body, { Authorization: `Bearer ${token}` });
}

/** @type {(method: string, path: string, body?: object, headers?: object) => Promise<any>} */
async function send(method, path, body, headers) {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { ...headers, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause) => Promise.reject(new Error("live cannot be reached", { cause })));
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error ?? `the server answered ${response.status}`);
  return reply;
}
