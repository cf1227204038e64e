// Guards against accidental taps. Every button that answers, sends,
// starts or removes anything is a `SteadyButton`.
import { html, useLayoutEffect, useRef, useState } from "../core/view.js";

/** Longer than a double tap, and long enough to notice a change and stop a tap. */
const SETTLE_MS = 600;

/** @type {Set<(uncovered: boolean) => void>} */
const checks = new Set();
/** The open sheets and menus. @type {Element[]} */
let covers = [];

function checkAll(uncovered = false) {
  const open = [...document.querySelectorAll("dialog[open], .menu-list")];
  uncovered ||= covers.some((cover) => !open.includes(cover));
  covers = open;
  for (const check of checks) check(uncovered);
}

const changes = { childList: true, characterData: true, subtree: true, attributeFilter: ["open", "style"] };
new MutationObserver(() => checkAll()).observe(document.body, changes);
addEventListener("resize", () => checkAll());
addEventListener("visibilitychange", () => checkAll(true));

/**
 * Where the layout puts an element. The person's own scrolling does not change it.
 * @param {Element | null} element
 * @returns {string}
 */
function positionOf(element) {
  let [left, top] = [0, 0];
  for (; element instanceof HTMLElement; element = element.offsetParent) {
    [left, top] = [left + element.offsetLeft, top + element.offsetTop];
  }
  return `${left} ${top}`;
}

/**
 * A button that ignores taps for a moment after it appears, moves or is uncovered.
 * @param {{onClick?: () => unknown, unready?: boolean}} props the rest go to the button
 */
export function SteadyButton({ onClick, unready = false, ...rest }) {
  const ref = useRef(/** @type {HTMLButtonElement | null} */ (null));
  const state = useRef({ steady: false, pressedEarly: false }).current;
  const [shownSteady, show] = useState(false);

  useLayoutEffect(() => {
    const scroller = ref.current?.closest(".scroller, .sheet-body");
    let [place, height, timer] = ["", 0, 0];
    /** @param {boolean} uncovered */
    function check(uncovered) {
      const [oldPlace, oldHeight] = [place, height];
      [place, height] = [positionOf(ref.current), scroller?.scrollHeight ?? 0];
      // A list that shrinks, or follows its end, scrolls by itself.
      const scrolled = height < oldHeight || (height > oldHeight && scroller?.scrollTop);
      if (!uncovered && !scrolled && place === oldPlace) return;
      show((state.steady = false));
      clearTimeout(timer);
      timer = setTimeout(() => show((state.steady = true)), SETTLE_MS);
    }
    check(true);
    checks.add(check);
    return () => {
      checks.delete(check);
      clearTimeout(timer);
    };
  }, []);

  /** @param {MouseEvent & {currentTarget: HTMLButtonElement}} event a click from the keyboard has no `detail` */
  function click(event) {
    const { detail, currentTarget: button } = event;
    // A key press goes to the focused button even if that has moved, so it needs no delay.
    const byKey = !detail && (button.form ?? button).contains(document.activeElement);
    if (unready || !(byKey || (state.steady && !(detail && state.pressedEarly)))) event.preventDefault();
    else onClick?.();
  }
  return html`<button type="button" ...${rest} ref=${ref} aria-disabled=${!shownSteady || unready}
    onPointerDown=${() => (state.pressedEarly = !state.steady)} onClick=${click} />`;
}
