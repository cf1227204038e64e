// Shows pushes. It caches nothing: a page with no server behind it could only mislead.

/**
 * The parts of the service worker's scope that are used here; tsc's DOM types lack them.
 * @typedef {{url: string, focus(): Promise<unknown>, postMessage(message: unknown): void}} Tab
 * @typedef {{data: {json(): {title: string, body: string, url: string, tag: string}},
 *   notification: Notification, waitUntil(work: Promise<unknown>): void}} WorkerEvent
 * @typedef {{registration: ServiceWorkerRegistration, skipWaiting(): void,
 *   clients: {matchAll(options: object): Promise<Tab[]>, openWindow(url: string): Promise<unknown>},
 *   addEventListener(name: string, listener: (event: WorkerEvent) => void): void}} WorkerScope
 */
const worker = /** @type {WorkerScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  const { title, body, url, tag } = event.data.json();
  // Only the path is kept: this device is signed in under this origin, which may differ from the link's.
  const options = { body, tag, renotify: true, icon: "/icons/icon-192.png", data: new URL(url, origin).pathname };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/** @param {string} path */
async function show(path) {
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => new URL(url).pathname === path) ?? tabs[0];
  if (!tab) return worker.clients.openWindow(path);
  tab.postMessage(path);
  return tab.focus();
}
