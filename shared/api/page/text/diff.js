// Rendering unified diffs.
import { html, useMemo } from "../core/view.js";
import { countChanges, parseDiff } from "./patch.js";
import { byLine, coloured, languageOf, slice, useSyntax } from "./syntax.js";
import { visible } from "./visible.js";
import { changedWords, partnersOf } from "./words.js";
/** @import { Children } from "../types.js" */
/** @import { DiffLine } from "./patch.js" */
/** @import { Token } from "./syntax.js" */
/** @import { Range } from "./words.js" */

/** A longer diff is shown whole too, as one piece of plain text. */
const MAX_COLOURED_LINES = 3000;
const MAX_COLOURED_CHARS = 300_000;
/** A wrapped line keeps its indentation, up to a width that leaves room on a phone. */
const MAX_INDENT = 12;

/** @param {{added: number, removed: number}} props */
export const Counts = ({ added, removed }) =>
  html`<span class="counts"><span class="plus">+${added}</span> <span class="minus">−${removed}</span></span>`;

/**
 * The old and the new text are each coloured whole, since a string or a comment can span lines.
 * @param {DiffLine[]} lines
 * @param {(text: string) => Token[]} tokenize
 */
export function tokensOf(lines, tokenize) {
  const side = (/** @type {string} */ changed) => {
    const own = lines.filter(({ kind }) => kind === "same" || kind === changed);
    const tokens = byLine(tokenize(own.map(({ text }) => text.slice(1)).join("\n")));
    return own.map((line, index) => /** @type {const} */ ([line, tokens[index] ?? []]));
  };
  return new Map([...side("removed"), ...side("added")]);
}

/**
 * A line's sign and text, with its changed words marked.
 * @param {DiffLine} line
 * @param {Token[]} tokens
 * @param {Range[]} changed
 * @param {number} [limit] the most characters to draw
 */
export function lineText({ text }, tokens, changed, limit) {
  const marked = changed.map(([start, end], index) => [
    coloured(slice(tokens, changed[index - 1]?.[1] ?? 0, start)),
    html`<span class="changed">${coloured(slice(tokens, start, end))}</span>`,
  ]);
  const rest = coloured(slice(tokens, changed.at(-1)?.[1] ?? 0, limit));
  return [html`<span class="sign">${visible(text.slice(0, 1))}</span>`, marked, rest];
}

/** @param {DiffLine} line */
export const indentOf = ({ text }) => ({ "--indent": `${Math.min(text.slice(1).search(/[^ ]|$/), MAX_INDENT)}ch` });

/**
 * @param {DiffLine} line
 * @param {Token[] | undefined} tokens
 * @param {DiffLine | undefined} partner
 */
function drawLine(line, tokens, partner) {
  if (!tokens) return html`<div class="hunk">${visible(line.text)}</div>`;
  return html`<div class=${line.kind} data-line=${line.number || ""} style=${indentOf(line)}>
    ${lineText(line, tokens, changedWords(line, partner))}
  </div>`;
}

/** @param {{diff: string, path: string, label?: Children}} props */
export function Diff({ diff, path, label }) {
  const tokenize = useSyntax(languageOf(path), diff);
  const body = useMemo(() => {
    const lines = parseDiff(diff);
    if (lines.length > MAX_COLOURED_LINES || diff.length > MAX_COLOURED_CHARS) return html`<pre>${visible(diff)}</pre>`;
    // Skip a first bare `@@` line: the line numbers show the same.
    if (/^@@ [-+\d, ]+ @@$/.test(lines[0]?.text ?? "")) lines.shift();
    const [tokens, partners] = [tokensOf(lines, tokenize), partnersOf(lines)];
    return html`<div class="diff">${lines.map((line) => drawLine(line, tokens.get(line), partners.get(line)))}</div>`;
  }, [diff, tokenize]);
  const counts = useMemo(() => countChanges(diff), [diff]);
  return html`<div class="block">
    ${label && html`<div class="block-head"><span class="block-label">${label}</span><${Counts} ...${counts} /></div>`}
    ${body}
  </div>`;
}
