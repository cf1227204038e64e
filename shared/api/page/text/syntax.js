// Syntax colours, once the highlighter has loaded.
import { html, useEffect, useMemo, useState } from "../core/view.js";
import { visible } from "./visible.js";
/** @import Highlighter, { Piece } from "../vendor/highlight.js" */

/** @typedef {{text: string, scope?: string}} Token */

const MAX_HIGHLIGHTED_CHARS = 30_000;
/** Grammars take quadratic time on one long word, such as base64. */
const MAX_WORD_CHARS = 500;

/** @type {typeof Highlighter | undefined} */
let highlighter;

/** @type {(piece: Piece, scope?: string) => Token[]} */
const flatten = (piece, scope) =>
  typeof piece === "string"
    ? [{ text: piece, scope }]
    : piece.children.flatMap((child) => flatten(child, piece.scope?.split(".")[0] ?? scope));

/** @param {string} text */
const isAffordable = (text) =>
  text.length <= MAX_HIGHLIGHTED_CHARS && text.split(/\s/).every((word) => word.length <= MAX_WORD_CHARS);

/**
 * Returns a tokenizer. Until the highlighter has loaded, the whole text is one token.
 * @param {string | undefined} language its name, or a file's extension
 * @param {string} whole all the text that is to be coloured
 * @returns {(text: string) => Token[]}
 */
export function useSyntax(language, whole) {
  const wanted = useMemo(() => isAffordable(whole) && language, [whole, language]);
  const [loaded, setLoaded] = useState(highlighter);
  useEffect(() => {
    if (!wanted || loaded) return;
    import("../vendor/highlight.js").then(
      (module) => setLoaded((highlighter = module.default)),
      // Offline, the code stays plain.
      () => {},
    );
  }, [wanted]);
  return useMemo(() => {
    if (!wanted || !loaded?.getLanguage(wanted)) return (text) => [{ text }];
    return (text) => {
      // The tree behind the library's HTML, so that no markup is ever parsed.
      const tokens = flatten(loaded.highlight(text, { language: wanted })._emitter.rootNode);
      // A grammar that fails leaves a partial tree, which would hide part of what is being approved.
      return tokens.map((token) => token.text).join("") === text ? tokens : [{ text }];
    };
  }, [wanted, loaded]);
}

/** @param {string} path */
export const languageOf = (path) => path.split(/[./]/).at(-1);

/** @param {Token[]} tokens */
export const coloured = (tokens) =>
  tokens.map(({ text, scope }) => (scope ? html`<span class=${`syntax-${scope}`}>${visible(text)}</span>` : visible(text)));

/**
 * The tokens of one range of the text.
 * @param {Token[]} tokens
 * @param {number} start
 * @param {number} [end]
 */
export function slice(tokens, start, end = Infinity) {
  let offset = 0;
  return tokens.flatMap(({ text, scope }) => {
    const part = text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += text.length;
    return part ? [{ text: part, scope }] : [];
  });
}

/** @param {Token[]} tokens */
export function byLine(tokens) {
  /** @type {Token[][]} */
  const lines = [[]];
  for (const { text, scope } of tokens) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push({ text: part, scope });
    }
  }
  return lines;
}
