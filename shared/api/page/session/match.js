// Shows the place where a search matched: opens the rows that hold it, marks its words, and scrolls there.
import { useEffect } from "../core/view.js";
import { toRows } from "../timeline/grouping.js";
/** @import { Row } from "../timeline/grouping.js" */
/** @import { Feed } from "./feed.js" */

const MAX_MARKS = 500;

/**
 * The row that holds an event, after the groups that hold the row.
 * @type {(rows: Row[], seq: number) => Row[]}
 */
function pathTo(rows, seq) {
  for (const row of rows) {
    const inner = pathTo([...(row.subagent?.launch ? [row.subagent.launch] : []), ...(row.rows ?? [])], seq);
    if (inner.length > 0 || row.parts.some((part) => part.seq === seq)) return [row, ...inner];
  }
  return [];
}

/**
 * Where the words stand in an element. Highlighted code splits a word over several nodes.
 * @type {(element: Element, words: string[]) => Range[]}
 */
function rangesOf(element, words) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  /** @type {{node: Node, start: number}[]} */
  const pieces = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (!node.parentElement?.checkVisibility()) continue;
    pieces.push({ node, start: text.length });
    text += node.textContent;
  }
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|"), "giu");
  return [...text.matchAll(pattern)].slice(0, MAX_MARKS).map(({ index, 0: { length } }) => {
    const range = new Range();
    const first = pieces.findLast(({ start }) => start <= index);
    const last = pieces.findLast(({ start }) => start < index + length);
    if (first) range.setStart(first.node, index - first.start);
    if (last) range.setEnd(last.node, index + length - last.start);
    return range;
  });
}

/**
 * Opens the next closed fold on the way, and gives the innermost row that is drawn.
 * @type {(view: Element, path: Row[]) => Element | undefined}
 */
function reveal(view, path) {
  /** @type {Element | undefined} */
  let found;
  for (const { event } of path) {
    const row = (found ?? view).querySelector(`.row[data-seq="${event.seq}"]:not(.is-turn)`);
    if (!row) break;
    found = row;
    row.querySelector(":scope > details:not([open])")?.setAttribute("open", "");
  }
  return found;
}

/** @param {{feed: Feed, seq: number, query: string}} props */
export function Match({ feed, seq, query }) {
  useEffect(() => {
    const view = document.querySelector(".timeline .scroller");
    const words = query.split(/\s+/).filter(Boolean);
    if (!view) return;
    const stop = new AbortController();
    let leads = true;
    /** @type {Element | undefined} */
    let row;
    // Folds and highlighted code are drawn later, so this runs after each change until the reader takes over.
    const show = () => {
      if (leads) {
        row?.removeAttribute("aria-current");
        row = reveal(view, pathTo(toRows(feed.events, [], []), seq));
        row?.setAttribute("aria-current", "true");
      }
      if (!row) return;
      const ranges = words.length > 0 ? rangesOf(row, words) : [];
      CSS.highlights?.set("match", new Highlight(...ranges));
      if (leads) bringIntoView(ranges[0] ?? row, row, view);
    };
    const observer = new MutationObserver(show);
    observer.observe(view, { childList: true, subtree: true });
    for (const event of ["wheel", "pointerdown", "keydown"]) {
      addEventListener(event, () => (leads = false), { signal: stop.signal, passive: true });
    }
    show();
    return () => {
      stop.abort();
      observer.disconnect();
      CSS.highlights?.delete("match");
    };
  }, [feed, seq, query]);
  return null;
}

/**
 * Scrolls to the target in each box that scrolls, from a long result's own up to the timeline.
 * @type {(target: Range | Element, row: Element, view: Element) => void}
 */
function bringIntoView(target, row, view) {
  const start = target instanceof Range ? target.startContainer.parentElement : row;
  for (let box = start; box && view.contains(box); box = box.parentElement) {
    if (!/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const [inner, outer] = [target.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollTop += inner.top - outer.top - outer.height / 3;
    if (inner.right > outer.right) box.scrollLeft += inner.left - outer.left - outer.width / 3;
  }
}
