// Tells every tab when something has changed. A browser opens six connections to a host, so one
// tab, the one last looked at, waits on the server and passes the news on to the others.
import { api, PATIENCE_MS, token } from "./api.js";
import { Cell } from "./cell.js";

const WAIT_S = 8;
const RETRY_MS = 1500;
/** A busy session changes all the time; this bounds how often the tabs read it. */
const REST_MS = 80;

export const online = new Cell(true);
/** Counts up whenever what the tab shows may be out of date. */
export const pulse = new Cell(0);
/** Whether this tab may hold a connection open. */
export const leading = new Cell(false);

export const beat = () => pulse.set(pulse.value + 1);
/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Starts listening, and gives the function that stops it.
 * @param {string} audience tabs with the same one see the same things
 */
export function listen(audience) {
  const name = `live.${audience}`;
  const channel = new BroadcastChannel(name);
  let term = new AbortController();
  let watchdog = 0;

  /** @param {{reached: boolean, changed: boolean}} news */
  function hear({ reached, changed }) {
    const recovered = reached && !online.value;
    online.set(reached);
    if (changed || recovered) beat();
    clearTimeout(watchdog);
    // The leading tab can be frozen without giving up its lock.
    watchdog = setTimeout(
      () => {
        online.set(false);
        if (!document.hidden) lead(true);
      },
      PATIENCE_MS + RETRY_MS + 500,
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
      hear(news);
      channel.postMessage(news);
      await sleep(reply ? REST_MS : RETRY_MS);
    }
  }

  /** @param {boolean} steal whether to take over now, or when the leading tab closes */
  function lead(steal) {
    term.abort();
    term = new AbortController();
    const { signal } = term;
    leading.set(false);
    const run = () => {
      if (!signal.aborted) leading.set(true);
      return poll(signal);
    };
    // Plain HTTP away from loopback has no locks, so there each tab waits for itself.
    if (!navigator.locks) return void run();
    navigator.locks.request(name, steal ? { steal } : { signal }, run).catch(() => signal.aborted || lead(false));
  }

  const stopped = new AbortController();
  const wake = () => document.hidden || lead(true);
  for (const event of ["focus", "online", "visibilitychange"])
    addEventListener(event, wake, { signal: stopped.signal });
  addEventListener("offline", () => leading.value && lead(true), { signal: stopped.signal });
  channel.onmessage = ({ data }) => hear(data);
  hear({ reached: true, changed: false });
  lead(!document.hidden);
  return () => {
    stopped.abort();
    term.abort();
    channel.close();
    clearTimeout(watchdog);
  };
}
