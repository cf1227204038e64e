// Whether the end of a command has been on screen. Any line of it can do anything.
import { html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { icon } from "../ui/icon.js";

/** Each scroll step leaves a few of the previous lines in view. */
const STEP = 0.85;

/** @param {boolean} needed */
export function useUnread(needed) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const [unread, setUnread] = useState(false);
  const scroller = () => ref.current?.closest(".sheet-body");
  useLayoutEffect(() => {
    if (!ref.current) return;
    // With this margin, the end also counts as seen if one jump scrolled past it.
    const area = { root: scroller(), rootMargin: "10000000px 0px 0px" };
    const observer = new IntersectionObserver((entries) => {
      const seen = entries.some((entry) => entry.isIntersecting);
      setUnread(!seen);
      if (seen) observer.disconnect();
    }, area);
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  const readOn = () => scroller()?.scrollBy(0, STEP * (scroller()?.clientHeight ?? 0));
  return {
    unread,
    readOn,
    /** Render this right after the command. */
    end: needed && html`<div class="end-mark" ref=${ref} />`,
    prompt: unread && html`<button type="button" class="read-on" onClick=${readOn}>${icon("arrow-down")}Read to the end to allow</button>`,
  };
}
