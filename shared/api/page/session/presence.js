// Telling the server who is looking at a session, and how far they have read.
import { api } from "../core/api.js";
import { useEffect, useRef } from "../core/view.js";
import { may } from "../hub/rights.js";
/** @import { Session } from "../types.js" */

const PRESENCE_MS = 10_000;
const SEEN_MS = 1000;

/** A failed report is ignored, since the next one repeats it. */
const ignore = () => {};

/**
 * While the owner has a session on screen, its pushes are held.
 * @param {string} id
 */
export function usePresence(id) {
  useEffect(() => {
    // `keepalive` lets the last report finish after the tab has closed.
    const report = (visible = !document.hidden) =>
      api("POST", `/sessions/${id}/presence`, { visible }, { keepalive: !visible, key: null }).catch(ignore);
    const stop = new AbortController();
    const timer = setInterval(() => document.hidden || report(), PRESENCE_MS);
    addEventListener("visibilitychange", () => report(), { signal: stop.signal });
    report();
    return () => {
      stop.abort();
      clearInterval(timer);
      report(false);
    };
  }, [id]);
}

/** @param {Session | undefined} session */
export function useSeen(session) {
  const latest = useRef(session);
  latest.current = session;
  useEffect(() => {
    function mark() {
      const { id, last_seq = 0, seen_seq = 0 } = latest.current ?? {};
      if (!may("watch", latest.current) || document.hidden || last_seq <= seen_seq) return;
      api("PATCH", `/sessions/${id}`, { seen_seq: last_seq }, { key: null }).catch(ignore);
    }
    const timer = setInterval(mark, SEEN_MS);
    return () => {
      clearInterval(timer);
      mark();
    };
  }, []);
}
