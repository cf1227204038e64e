// Keeps the scroll position while rows come and go, and loads more at either edge.
import { explain } from "../core/api.js";
import { markChanged } from "../core/updates.js";
import { useLayoutEffect, useRef, useState } from "../core/view.js";
import { toast } from "../ui/toasts.js";
/** @import { Feed } from "../session/feed.js" */

const AT_END_PX = 24;
const LOAD_AHEAD_PX = 400;

/** @param {Feed} feed */
export function useScroll(feed) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const [following, setFollowing] = useState(feed.following);
  /** `top` is the last position that was dealt with, and `offset` is where `row` was on the screen then. */
  const place = useRef({
    top: 0,
    row: /** @type {HTMLElement | undefined} */ (undefined),
    offset: 0,
    loading: false,
  }).current;

  /** @param {boolean} value */
  function follow(value) {
    feed.following = value;
    setFollowing(value);
  }

  /** @param {HTMLElement} view */
  function note(view) {
    const rows = /** @type {NodeListOf<HTMLElement>} */ (view.querySelectorAll(".rows > .row"));
    place.top = view.scrollTop;
    place.row = feed.following
      ? undefined
      : ([...rows].find((row) => row.offsetTop >= place.top) ?? rows[rows.length - 1]);
    place.offset = (place.row?.offsetTop ?? 0) - place.top;
  }

  function restore() {
    const view = ref.current;
    if (!view) return;
    // The reader may have scrolled since the last scroll event; shrinking content moves the view too.
    const end = view.scrollHeight - view.clientHeight;
    const scrolled = view.scrollTop - Math.min(place.top, end);
    if (feed.following && scrolled < -AT_END_PX) follow(false);
    if (feed.following) view.scrollTop = end;
    else if (place.row?.isConnected) {
      const wanted = place.row.offsetTop - place.offset + scrolled;
      // Setting `scrollTop`, even to its current value, would stop momentum scrolling on a phone.
      if (Math.abs(wanted - view.scrollTop) >= 1) view.scrollTop = wanted;
    }
    note(view);
    // The reader's scroll event will find the position recorded already, so load more here.
    if (Math.abs(scrolled) >= 1 && !feed.following) loadAhead(view, scrolled < 0);
  }

  /** @param {"older" | "newer"} way */
  async function load(way) {
    if (place.loading) return;
    place.loading = true;
    await feed[way]().catch((error) => toast(explain(error)));
    place.loading = false;
  }

  function onScroll() {
    const view = ref.current;
    if (!view || view.scrollTop === place.top) return;
    const up = view.scrollTop < place.top;
    const below = view.scrollHeight - view.clientHeight - view.scrollTop;
    if (up && below > 1) follow(false);
    else if (below <= AT_END_PX && feed.behind === 0) follow(true);
    note(view);
    loadAhead(view, up);
  }

  /**
   * @param {HTMLElement} view
   * @param {boolean} up
   */
  function loadAhead(view, up) {
    const below = view.scrollHeight - view.clientHeight - view.scrollTop;
    if (up && view.scrollTop < LOAD_AHEAD_PX && feed.hasOlder) load("older");
    if (!up && below < LOAD_AHEAD_PX && feed.behind > 0 && !feed.following) load("newer");
  }

  function toEnd() {
    follow(true);
    place.top = ref.current?.scrollTop ?? 0;
    restore();
    markChanged();
  }

  function loadOlder() {
    follow(false);
    if (ref.current) note(ref.current);
    load("older");
  }

  /** What the reader opens must stay where they clicked it. */
  function onOpen(/** @type {Event} */ { target }) {
    if (!(target instanceof Element && target.closest("details:not([open]) > summary") && ref.current)) return;
    follow(false);
    note(ref.current);
  }

  useLayoutEffect(restore);
  useLayoutEffect(() => {
    if (feed.following) toEnd();
    const observer = new ResizeObserver(restore);
    for (const element of [ref.current, ref.current?.firstElementChild]) if (element) observer.observe(element);
    return () => {
      observer.disconnect();
      feed.following = true;
    };
  }, []);
  return { ref, following, onScroll, onOpen, toEnd, loadOlder };
}
