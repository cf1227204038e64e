// Markdown as virtual nodes. No HTML is ever parsed, so text stays text.
import { h, html, useMemo } from "../core/view.js";
import { Code } from "./code.js";
import { lex } from "./lexer.js";
import { visible } from "./visible.js";
/** @import { Children } from "../types.js" */
/** @import { Cell, Token } from "../vendor/marked.js" */

/** One definition can serve thousands of links. */
const MAX_LINK_CHARS = 8000;

/** @type {Record<string, string>} */
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": "\u00a0" };

/** @type {(href: string, label: Children) => Children} */
const link = (href, label) =>
  href.length <= MAX_LINK_CHARS && /^(https?:\/\/|mailto:)/i.test(href)
    ? html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${label}</a>`
    : label;

/**
 * @param {Token[]} tokens
 * @param {(text: string) => Children} plain
 * @returns {Children}
 */
function draw(tokens, plain) {
  const inner = (/** @type {{tokens?: Token[]}} */ parent) => draw(parent.tokens ?? [], plain);
  /** @type {(tag: string, cells: Cell[]) => Children} */
  const row = (tag, cells) => html`<tr>${cells.map((cell) => h(tag, { class: cell.align }, inner(cell)))}</tr>`;
  return tokens.map((token) => {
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
        return html`<${Code} text=${token.text} language=${token.lang?.split(/\s/)[0]} scrolls=${plain !== visible} />`;
      case "link":
        return link(token.href, inner(token));
      case "image":
        return link(token.href, ["Image: ", plain(token.text || token.href)]);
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
        return token.tokens ? inner(token) : plain(token.text.replace(/&#?\w+;/g, (name) => ENTITIES[name] ?? name));
      case "escape":
        return token.text;
      default:
        return html`<span class="as-written">${plain(token.raw)}</span>`;
    }
  });
}

/** @param {{text: string, exact?: boolean}} props `exact` names hidden characters, for text that is being approved */
export function Markdown({ text, exact = false }) {
  return useMemo(() => {
    const plain = exact ? visible : String;
    const tokens = lex(text);
    if (!tokens) return html`<div class="markdown as-written">${plain(text)}</div>`;
    return html`<div class="markdown">${draw(tokens, plain)}</div>`;
  }, [text, exact]);
}
