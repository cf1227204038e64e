// What a diff or an undo does not cover.
import { html } from "../core/view.js";
import { visible } from "../text/visible.js";
import { useMore } from "../ui/more.js";
/** @import { Excepted } from "../types.js" */

const FILES_AT_ONCE = 20;

/** The files that a diff or an undo does not cover, each with the reason. @param {{files: Excepted[], title: string}} props */
export function LeftOut({ files, title }) {
  const { shown, more } = useMore(files, FILES_AT_ONCE, "file");
  if (files.length === 0) return null;
  return html`<div class="left-out">
    <b>${title}</b>
    <ul aria-label=${title}>${shown.map(({ path, why }) => html`<li><code>${visible(path)}</code>: ${why}</li>`)}</ul>
    ${more}
  </div>`;
}

/** @param {{texts: string[]}} props */
export const Warnings = ({ texts }) => texts.map((text) => html`<p class="notice sentence">${text}</p>`);
