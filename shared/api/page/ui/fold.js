import { html, useState } from "../core/view.js";
import { icon } from "./icon.js";
/** @import { Children } from "../types.js" */

/**
 * A collapsible section. Its content is drawn only while it is open.
 * @param {{summary: Children, content: () => Children, open?: boolean, class?: string}} props
 */
export function Fold({ summary, content, open: initially = false, class: kind = "" }) {
  const [open, setOpen] = useState(initially);
  return html`<details class=${`fold ${kind}`} open=${open}
    onToggle=${(/** @type {ToggleEvent} */ event) => setOpen(event.newState === "open")}>
    <summary>${summary}<span class="chevron">${icon("chevron-right")}</span></summary>
    ${open && html`<div class="fold-content">${content()}</div>`}
  </details>`;
}
