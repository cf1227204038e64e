import { html } from "../core/view.js";

/** Control, invisible and direction-changing characters, and blanks that pass for a space but are none. */
const HIDDEN = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
/** Past this many, the names are plain text, so that the page stays quick. */
const MAX_MARKS = 500;

/** @param {string} character */
const name = (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;

/**
 * Text with each hidden character replaced by its name, so that what is read is what runs.
 * @param {string} text
 */
export function visible(text) {
  const pieces = text.split(HIDDEN).map((piece, index) => (index % 2 ? name(piece) : piece));
  if (pieces.length > 2 * MAX_MARKS) return pieces.join("");
  return pieces.map((piece, index) => (index % 2 ? html`<mark class="hidden-character">${piece}</mark>` : piece));
}
