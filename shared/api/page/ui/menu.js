import { html, useEffect, useRef, useState } from "../core/view.js";
import { icon } from "./icon.js";
/** @import { Children } from "../types.js" */

/**
 * A button that drops down a list of links or buttons.
 * @param {{label: string, name: string, badge?: number, children: Children}} props
 */
export function Menu({ label, name, badge, children }) {
  const [open, setOpen] = useState(false);
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  function close() {
    root.current?.querySelector("button")?.focus();
    setOpen(false);
  }
  useEffect(() => {
    if (!open) return;
    const stop = new AbortController();
    const leave = (/** @type {Event} */ { target }) =>
      root.current?.contains(/** @type {Node} */ (target)) || setOpen(false);
    addEventListener("pointerdown", leave, { signal: stop.signal });
    addEventListener("focusin", leave, { signal: stop.signal });
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), { signal: stop.signal });
    return () => stop.abort();
  }, [open]);
  return html`<div class="menu" ref=${root}>
    <button type="button" class="icon-button" aria-label=${label} title=${label} aria-expanded=${open}
      onClick=${() => setOpen(!open)}>
      ${icon(name)}${badge ? html`<span class="badge">${badge}</span>` : null}
    </button>
    ${open && html`<div class="menu-list" onClick=${close}>${children}</div>`}
  </div>`;
}
