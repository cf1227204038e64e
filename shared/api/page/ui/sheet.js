import { closeOnBack } from "../core/router.js";
import { html, useId, useLayoutEffect, useRef } from "../core/view.js";
import { IconButton } from "./icon.js";
/** @import { Children } from "../types.js" */

/**
 * A modal dialog: centred on a wide screen, rising from the bottom edge on a phone.
 * @param {{title: string, beside?: Children, footer?: Children, wide?: boolean, children: Children,
 *   onClose: () => void, onSubmit?: () => void, onKeyDown?: (event: KeyboardEvent) => void}} props
 */
export function Sheet({ title, beside, footer, wide, children, onClose, onSubmit, onKeyDown }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const heading = useId();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.showModal();
    // The first focus is never on a button: a stray Enter must not answer anything.
    const first = element?.querySelector("[autofocus]") ?? element?.querySelector(".sheet-body");
    if (first instanceof HTMLElement) first.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  useLayoutEffect(() => closeOnBack(() => dialog.current?.close()), []);
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    onSubmit?.();
  }
  return html`<dialog ref=${dialog} class=${wide ? "sheet wide" : "sheet"} aria-labelledby=${heading}
    onClose=${onClose} onKeyDown=${onKeyDown}
    onMouseDown=${(/** @type {Event} */ event) => event.target === dialog.current && onClose()}>
    <form onSubmit=${submit}>
      <div class="sheet-head">
        <h2 id=${heading}>${title}</h2>
        ${beside}
        <${IconButton} name="x" label="Close" onClick=${onClose} />
      </div>
      <div class="sheet-body" tabindex="0">${children}</div>
      ${footer && html`<div class="sheet-foot">${footer}</div>`}
    </form>
  </dialog>`;
}
