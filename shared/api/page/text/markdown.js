// Markdown as virtual nodes. No HTML is ever parsed, so text stays text.
import { h, html, useMemo } from "../core/view.js";
import { Code } from "./code.js";
import { lex } from "./lexer.js";
import { visible } from "./visible.js";
/** @import { Children } from "../types.js" */
/** @import { Cell, Token } from "../vendor/marked.js" */

/** Thousands of links can refer to one definition, so a long address would multiply. */
const MAX_LINK_CHARS = 8000;

/** @type {Record<string, string>} */
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": "\u00a0" };

/** @type {(href: string, label: Children) => Children} */
export const link = (href, label) =>
  href.length <= MAX_LINK_CHARS && /^(https?:\/\/|mailto:)/i.test(href)
    ? html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${label}</a>`
    : label;

/** @typedef {(token: Token, before?: Token, after?: Token) => Children} Override draws a token its own way, or not at all */

/**
 * @param {Token[]} tokens
 * @param {Override} [override]
 * @returns {Children}
 */
function draw(tokens, override) {
  const inner = (/** @type {{tokens?: Token[]}} */ parent) => draw(parent.tokens ?? [], override);
  /** @type {(tag: string, cells: Cell[]) => Children} */
  const row = (tag, cells) => html`<tr>${cells.map((cell) => h(tag, { class: cell.align }, inner(cell)))}</tr>`;
  return tokens.map((token, index) => {
    const own = override?.(token, tokens[index - 1], tokens[index + 1]);
    if (own) return own;
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return h("p", null, inner(token));
      case "heading":
        // The page's own headings come first, and an agent's levels may skip.
        return html`<h2 class=${`level-${token.depth}`}>${inner(token)}</h2>`;
      case "strong":
      case "em":
      case "del":
      case "blockquote":
        return h(token.type, null, inner(token));
      case "br":
      case "hr":
        return h(token.type, null);
      case "codespan":
        return h("code", null, visible(token.text));
      case "code":
        return html`<${Code} text=${token.text} language=${token.lang?.split(/\s/)[0]} scrolls />`;
      case "link":
        return link(token.href, inner(token));
      case "image":
        return link(token.href, ["Image: ", token.text || token.href]);
      case "list": {
        const items = token.items.map((item) => h("li", null, inner(item)));
        return token.ordered ? h("ol", { start: token.start }, items) : h("ul", null, items);
      }
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "table":
        return html`<div class="table" tabindex="0"><table>
          <thead>${row("th", token.header)}</thead>
          <tbody>${token.rows.map((cells) => row("td", cells))}</tbody>
        </table></div>`;
      case "text":
        return token.tokens ? inner(token) : token.text.replace(/&#?\w+;/g, (name) => ENTITIES[name] ?? name);
      case "escape":
        return token.text;
      default:
        return html`<span class="as-written">${token.raw}</span>`;
    }
  });
}

/** @param {{text: string, override?: Override}} props */
export function Markdown({ text, override }) {
  return useMemo(() => {
    const tokens = lex(text);
    return html`<div class=${tokens ? "markdown" : "markdown as-written"}>${tokens ? draw(tokens, override) : override ? visible(text) : text}</div>`;
  }, [text]);
}
