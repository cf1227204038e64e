import { useCell } from "../core/cell.js";
import { useEffect, useLayoutEffect, useRef, useState } from "../core/view.js";
import { pending } from "./pending.js";

/** Longer than it takes to see a change and stop a finger that is on its way down. */
const SETTLE_MS = 600;

/**
 * Keeps a tap that was meant for something else from answering a request. Its buttons do nothing
 * for a moment after they appear or move, or after another request has closed over them.
 */
export function useSteady() {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const open = useCell(pending)?.map(({ request }) => request) ?? [];
  const [steady, setSteady] = useState(false);
  const seen = useRef({ top: Number.NaN, open, timer: 0, steady: false, pressedEarly: false }).current;
  const [, redraw] = useState(0);

  // A card above can grow by itself, as when its questions have loaded.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => redraw((count) => count + 1));
    const cards = ref.current?.closest("article")?.parentElement;
    if (cards) observer.observe(cards);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    // In a sheet they move only by the person's own doing.
    const top = ref.current?.closest("dialog") ? 0 : (ref.current?.offsetTop ?? 0);
    const disturbed = top !== seen.top || seen.open.some((request) => !open.includes(request));
    Object.assign(seen, { top, open });
    if (!disturbed) return;
    const set = (/** @type {boolean} */ value) => {
      seen.steady = value;
      setSteady(value);
    };
    set(false);
    clearTimeout(seen.timer);
    seen.timer = setTimeout(() => set(true), SETTLE_MS);
  });
  useEffect(() => () => clearTimeout(seen.timer), []);

  /**
   * The properties of a button that answers.
   * @param {() => void} act
   * @param {boolean} [unready]
   */
  const guard = (act, unready = false) => ({
    type: "button",
    "aria-disabled": !steady || unready,
    onPointerDown() {
      seen.pressedEarly = !seen.steady;
    },
    /** @param {MouseEvent} event a key makes one with no `detail` */
    onClick(event) {
      if (seen.steady && !unready && !(event.detail && seen.pressedEarly)) act();
    },
  });
  return { ref, guard };
}
