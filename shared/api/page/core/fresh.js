// Keeping what a view shows in step with the server.
import { explain, get, isRefusal } from "./api.js";
import { Cell } from "./cell.js";
import { online, changeCount, sleep } from "./updates.js";
import { useEffect, useMemo, useState } from "./view.js";

const RETRY_MS = 2000;

/**
 * Runs `read` now and after every change, one run at a time, and again if it fails.
 * @param {(stopped: AbortSignal) => Promise<unknown>} read
 * @param {(reason: string, refused: boolean) => void} [failed]
 * @param {Cell<any>} [also] another reason to run it
 * @returns {() => void} stops it
 */
export function keepFresh(read, failed, also) {
  const stop = new AbortController();
  let [running, stale] = [false, false];
  async function run() {
    stale = true;
    if (running) return;
    running = true;
    while (stale && !stop.signal.aborted) {
      stale = false;
      try {
        await read(stop.signal);
      } catch (error) {
        if (stop.signal.aborted) break;
        failed?.(explain(error), isRefusal(error));
        // Coming back online is a change too, so there is no need to keep trying until then.
        if (isRefusal(error) || !online.value) continue;
        stale = true;
        await sleep(RETRY_MS);
      }
    }
    running = false;
  }
  const unwatch = [changeCount.watch(run), also?.watch(run)];
  run();
  return () => {
    stop.abort();
    for (const end of unwatch) end?.();
  };
}

/**
 * The reply to a GET, kept current. While a new path loads, the old reply stays.
 * @param {string} path
 * @returns {{data?: any, error?: string}}
 */
export function useFresh(path) {
  const [state, setState] = useState({});
  useEffect(
    () =>
      keepFresh(
        (stopped) => get(path).then((data) => stopped.aborted || setState({ data })),
        (error) => setState((old) => ({ ...old, error })),
      ),
    [path],
  );
  return state;
}

/**
 * The reply to a costly GET, read again only when `version` changes. Meanwhile the old reply stays.
 * @param {string | null} path
 * @param {unknown} version
 * @param {number} [pause] the least time between two reads, in milliseconds
 * @returns {{data?: any, error?: string}}
 */
export function useVersioned(path, version, pause = 0) {
  const [state, setState] = useState({});
  const wanted = useMemo(() => new Cell({ version, pause }), []);
  useEffect(() => {
    if (version !== wanted.value.version) wanted.set({ version, pause });
  }, [version]);
  useEffect(() => {
    if (!path) return;
    /** @type {unknown} */
    let settled;
    /** @param {AbortSignal} stopped */
    async function read(stopped) {
      const asked = wanted.value;
      if (asked === settled) return;
      const data = await get(path ?? "").catch((error) => {
        if (isRefusal(error)) settled = asked;
        throw error;
      });
      settled = asked;
      if (!stopped.aborted) setState({ data });
      await sleep(asked.pause);
    }
    return keepFresh(read, (error) => setState((old) => ({ ...old, error })), wanted);
  }, [path]);
  return state;
}

/**
 * The reply to a GET, read once for each path.
 * @param {string | null} path
 * @returns {{data?: any, error?: string}}
 */
export function useOnce(path) {
  const [replies, setReplies] = useState(/** @type {Record<string, object>} */ ({}));
  useEffect(() => {
    if (!path) return;
    const keep = (/** @type {object} */ reply) => setReplies((old) => ({ ...old, [path]: reply }));
    get(path).then(
      (data) => keep({ data }),
      (error) => keep({ error: explain(error) }),
    );
  }, [path]);
  return replies[path ?? ""] ?? {};
}
