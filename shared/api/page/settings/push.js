// This device's Web Push subscription: making it, repairing it, and closing notifications that are out of date.
import { api, explain, get, token } from "../core/api.js";
import { recall, remember } from "../core/storage.js";
import { pending } from "../requests/pending.js";
import { toast } from "../ui/toasts.js";

export const SUPPORTED = "serviceWorker" in navigator && "PushManager" in window;
const BLOCKED = "This browser blocks notifications from live. Allow them in its site settings.";
/** A newer notification may be of a request that this page has not heard of yet. */
const FRESH_MS = 3000;

const subscription = async () => (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription();

/** The service worker cannot read `localStorage`, and needs the token for its buttons and renewals. */
const shareToken = async () => (await caches.open("live")).put("/token", new Response(token.value));

/**
 * @param {PushSubscription} known
 * @param {string} key the server's, in URL-safe base64
 */
function isFor(known, key) {
  const bytes = String.fromCharCode(...new Uint8Array(known.options.applicationServerKey ?? new ArrayBuffer(0)));
  return bytes === atob(key.replaceAll("-", "+").replaceAll("_", "/"));
}

async function subscribe() {
  await navigator.serviceWorker.register("/sw.js").catch((cause) => {
    throw new Error("Push needs a trusted certificate: use Tailscale, cloudflared or your own proxy.", { cause });
  });
  const { pushManager } = await navigator.serviceWorker.ready;
  const [{ key, subscribed }, known] = await Promise.all([get("/push"), pushManager.getSubscription()]);
  // The server drops a subscription that its service has ended, which the browser may not know.
  const kept = subscribed && known && isFor(known, key) ? known : undefined;
  if (!kept) await known?.unsubscribe();
  const current = kept ?? (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }));
  await shareToken();
  await api("POST", "/push", current.toJSON());
  remember("push", true);
}

export async function turnOn() {
  // Ask first, while the tap still counts as a user gesture.
  if ((await Notification.requestPermission()) !== "granted") throw new Error(BLOCKED);
  await subscribe();
}

export async function turnOff() {
  await api("DELETE", "/push");
  remember("push", null);
  await caches.delete("live");
  await (await subscription())?.unsubscribe();
}

async function repair() {
  if (!recall("push") && !(await subscription()) && !(await get("/push")).subscribed) return;
  if (Notification.permission === "granted") return subscribe();
  await turnOff();
  throw new Error("Turn them on again in Settings.");
}

/** This module is loaded at each start of the owner's page. */
const repaired = SUPPORTED && repair().catch((error) => toast(`Notifications on this device have stopped. ${explain(error)}`));

/** On only if the server has the subscription too. It drops one that is revoked or has expired. */
export async function isOn() {
  await repaired;
  return SUPPORTED && Boolean(await subscription()) && (await get("/push")).subscribed;
}

async function closeSettled() {
  const shown = (await (await navigator.serviceWorker.getRegistration())?.getNotifications()) ?? [];
  for (const notification of shown) {
    const { session, request, count, at = 0 } = notification.data ?? {};
    if (!request || Date.now() - at < FRESH_MS) continue;
    /** @param {{session: string, request: string}} asked */
    const isCovered = (asked) => (count > 1 ? !session || asked.session === session : asked.request === request);
    if (pending.value && !pending.value.some(isCovered)) notification.close();
  }
}

if (SUPPORTED) {
  // Some browsers refuse to list notifications.
  const tidy = () => void (recall("push") && closeSettled().catch(() => {}));
  pending.watch(tidy);
  tidy();
  token.watch(() => token.value || caches.delete("live"));
}
