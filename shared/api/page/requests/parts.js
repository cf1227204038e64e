// The parts of a command that need the answer. A level or a rule covers the rest.
import { html } from "../core/view.js";
import { capitalised } from "../text/format.js";
import { quoting } from "./labels.js";
/** @import { Children, OpenPart } from "../types.js" */

/**
 * The whole command, with its open parts marked. If all of it is open, a mark would say nothing.
 * @param {string} command
 * @param {OpenPart[] | undefined} parts
 * @param {(text: string) => Children} draw
 */
export function marked(command, parts, draw) {
  if (!parts) return draw(command);
  // The offsets count code points.
  const characters = [...command];
  let done = 0;
  /** Each character is taken once, however the ranges overlap. @param {number} end */
  const take = (end) => characters.slice(done, (done = Math.max(done, end))).join("");
  const pieces = [...parts.flatMap(({ start, end }) => [take(start), take(end)]), take(Infinity)];
  if (pieces.every((piece, index) => index % 2 || !piece.trim()) && parts.length === 1) return draw(command);
  return pieces.map((piece, index) => piece && (index % 2 ? html`<mark class="open-part">${draw(piece)}</mark>` : draw(piece)));
}

/** @param {{parts?: OpenPart[], limit?: number}} props */
export function Reasons({ parts = [], limit = Infinity }) {
  const reasons = [...new Set(parts.map(({ why }) => why))];
  if (reasons.length === 0) return null;
  return html`<ul class="reasons" aria-label="Why it asks">
    ${reasons.slice(0, limit).map((why) => html`<li>${quoting(capitalised(why))}</li>`)}
    ${reasons.length > limit && html`<li>And ${reasons.length - limit} more</li>`}
  </ul>`;
}
