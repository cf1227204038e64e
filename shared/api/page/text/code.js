// Blocks of code.
import { html, useMemo } from "../core/view.js";
import { CopyButton } from "../ui/copy.js";
import { coloured, useSyntax } from "./syntax.js";
/** @import { Children } from "../types.js" */

/**
 * Lines wrap, so that no part of what is being approved can hide beyond the edge. Other code may ask to scroll.
 * @param {{text: string, language?: string, label?: Children, shown?: Children, scrolls?: boolean}} props
 *   `shown` is drawn in place of the text, which is still what is copied
 */
export function Code({ text, language, label = language, shown, scrolls = false }) {
  const tokenize = useSyntax(language, text);
  const code = useMemo(() => html`<code>${shown ?? coloured(tokenize(text))}</code>`, [text, tokenize]);
  return html`<div class="block">
    <div class="block-head"><span class="block-label">${label}</span><${CopyButton} text=${text} /></div>
    ${scrolls ? html`<pre class="scrolls" tabindex="0">${code}</pre>` : html`<pre>${code}</pre>`}
  </div>`;
}
