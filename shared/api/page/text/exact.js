// Markdown that is being approved. No character that could be part of a command is lost to formatting.
import { html } from "../core/view.js";
import { Code } from "./code.js";
import { link, Markdown } from "./markdown.js";
import { unpadded } from "./padding.js";
/** @import { Token } from "../vendor/marked.js" */

/**
 * Whether `**…**` stands around whole words, unlike the stars of a glob or of `2**8 + 2**9`.
 * @type {(token: Token, before?: Token, after?: Token) => boolean}
 */
const isBoldProse = ({ raw }, before, after) =>
  /^\*\*[\p{L}\p{N}`"].*[^/]\*\*$/su.test(raw) && /(^|[\s(])$/.test(before?.raw ?? "") && /^($|[\s.,:;)])/.test(after?.raw ?? "");

/** Markdown drops the cells that a row has too many, such as what follows a pipe in a command. @param {Token} table */
const dropsCells = ({ raw, header }) =>
  raw.split("\n").some((row) => row.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).length > header.length);

/** @type {import("./markdown.js").Override} */
function exactly(token, before, after) {
  const asWritten = () => html`<span class="as-written">${unpadded(token.raw)}</span>`;
  switch (token.type) {
    case "strong":
      return isBoldProse(token, before, after) ? undefined : asWritten();
    case "table":
      return dropsCells(token) ? html`<p>${asWritten()}</p>` : undefined;
    case "text":
      return token.tokens ? undefined : asWritten();
    case "link":
    case "image":
      return link(token.href, asWritten());
    case "code":
      return html`<${Code} text=${token.text} label=${token.lang} shown=${unpadded(token.text)} />`;
    case "em":
    case "del":
    case "escape":
    case "html":
    case "def":
      return asWritten();
  }
}

/** @param {{text: string}} props */
export const ExactMarkdown = ({ text }) => html`<${Markdown} text=${text} override=${exactly} />`;
