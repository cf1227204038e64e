// Tells every tab when something has changed. A browser opens only six connections to a host, so the
// most recently used tab holds the long poll, and forwards the result to the others.
import { api, TIMEOUT_MS, token } from "./api.js";
import { Cell } from "./cell.js";

const WAIT_S = 8;
const RETRY_MS = 1500;
/** A busy session changes all the time; this bounds how often the tabs read it. */
const POLL_PAUSE_MS = 80;

export const online = new Cell(true);
/** Counts up whenever what the tab shows may be out of date. */
export const changeCount = new Cell(0);
/** Whether this tab may hold a connection open. */
export const leading = new Cell(false);

export const markChanged = () => changeCount.set(changeCount.value + 1);
/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Starts listening, and gives the function that stops it.
 * @param {string} accessId tabs with the same access share one long poll
 */
export function listen(accessId) {
  const name = `live.${accessId}`;
  const channel = new BroadcastChannel(name);
  let leadership = new AbortController();
  let watchdog = 0;

  /** @param {{reached: boolean, changed: boolean}} news */
  function receive({ reached, changed }) {
    const recovered = reached && !online.value;
    online.set(reached);
    if (changed || recovered) markChanged();
    clearTimeout(watchdog);
    // The leading tab can be frozen without giving up its lock.
    watchdog = setTimeout(
      () => {
        online.set(false);
        if (!document.hidden) lead(true);
      },
      TIMEOUT_MS + RETRY_MS + 500,
    );
  }

  /** @param {AbortSignal} signal */
  async function poll(signal) {
    let version;
    while (!signal.aborted && token.value) {
      /** @type {string} */
      const query = version === undefined ? "" : `?after=${version}&wait=${WAIT_S}`;
      /** @type {{version: unknown} | undefined} */
      const reply = await api("GET", `/changes${query}`, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      const news = { reached: Boolean(reply), changed: Boolean(reply) && reply?.version !== version };
      version = reply?.version;
      receive(news);
      channel.postMessage(news);
      await sleep(reply ? POLL_PAUSE_MS : RETRY_MS);
    }
  }

  /** @param {boolean} steal whether to take over now, or when the leading tab closes */
  function lead(steal) {
    leadership.abort();
    leadership = new AbortController();
    const { signal } = leadership;
    leading.set(false);
    const run = () => {
      if (!signal.aborted) leading.set(true);
      return poll(signal);
    };
    // Plain HTTP away from loopback has no Web Locks, so there each tab polls for itself.
    if (!navigator.locks) return void run();
    // Another tab has taken over. WebKit also refuses while the page unloads, where asking again at once would hang the tab.
    const queueAgain = () => setTimeout(() => signal.aborted || lead(false));
    navigator.locks.request(name, steal ? { steal } : { signal }, run).catch(queueAgain);
  }

  const stopped = new AbortController();
  const wake = () => document.hidden || lead(true);
  for (const event of ["focus", "online", "visibilitychange"])
    addEventListener(event, wake, { signal: stopped.signal });
  addEventListener("offline", () => leading.value && lead(true), { signal: stopped.signal });
  channel.onmessage = ({ data }) => receive(data);
  receive({ reached: true, changed: false });
  lead(!document.hidden);
  return () => {
    stopped.abort();
    leadership.abort();
    channel.close();
    clearTimeout(watchdog);
  };
}
