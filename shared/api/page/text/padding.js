// Long runs of blanks, which would push the rest of a request out of sight. `render/padding.rs` has the same limits.
import { html } from "../core/view.js";
import { visible } from "./visible.js";

const MAX_BLANK_LINES = 2;
const MAX_SPACES = 32;
const TAB = "    ";
/** Past this many runs, their sizes are plain text, so that the page stays quick. */
const MAX_MARKS = 500;

/**
 * Text in which hidden characters are named and each long run of blanks is replaced by its size.
 * @param {string} text
 */
export function unpadded(text) {
  /** Text and sizes alternate. */
  const pieces = [""];
  const add = (/** @type {string} */ piece) => (pieces[pieces.length - 1] += piece);
  for (const [index, part] of text.split(/([ \t\n]{2,})/).entries()) {
    const lines = index % 2 ? part.split("\n") : [part];
    const blank = lines.length - 2;
    if (blank > MAX_BLANK_LINES) lines.splice(1, blank, "");
    for (const [row, line] of lines.entries()) {
      if (row > 0) add("\n");
      if (row === 1 && blank > MAX_BLANK_LINES) pieces.push(`<${blank} blank lines>`, "");
      else if (index % 2 && line.replaceAll("\t", TAB).length > MAX_SPACES) pieces.push(` <${line.length} blanks> `, "");
      else add(line);
    }
  }
  if (pieces.length > 2 * MAX_MARKS) return visible(pieces.join(""));
  return pieces.map((piece, index) => (index % 2 ? html`<mark class="hidden-character">${piece}</mark>` : visible(piece)));
}
