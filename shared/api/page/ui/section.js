// The parts of a view.
import { html, useId } from "../core/view.js";
/** @import { Children } from "../types.js" */

/** @param {{title: string, beside?: Children, children: Children}} props */
export function Section({ title, beside, children }) {
  const heading = useId();
  return html`<section aria-labelledby=${heading}>
    <div class="section-head"><h2 id=${heading}>${title}</h2>${beside}</div>
    ${children}
  </section>`;
}

/** @param {{title: string, children: Children}} props */
export const Empty = ({ title, children }) => html`<div class="empty"><p><b>${title}</b></p><p>${children}</p></div>`;
