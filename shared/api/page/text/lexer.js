// Reading Markdown, with work in proportion to its length.
import { Lexer } from "../vendor/marked.js";
/** @import { Token } from "../vendor/marked.js" */

const MAX_CHARS = 200_000;
const MAX_DEPTH = 32;
/** Each level of nesting reads its text again. */
const WORK_PER_CHAR = 16;
const SPARE_WORK = 4000;
/** Short rows are padded, so a few kilobytes of table can hold millions of cells. */
const WORK_PER_PIECE = 16;

class BoundedLexer extends Lexer {
  #depth = 0;

  /** @param {number} allowance */
  constructor(allowance) {
    super();
    this.allowance = allowance;
  }

  /** @type {(work: number, read: () => Token[]) => Token[]} */
  #spend(work, read) {
    this.allowance -= work;
    if (this.allowance < 0 || ++this.#depth > MAX_DEPTH) throw new RangeError("too tangled");
    const tokens = read();
    this.#depth--;
    return tokens;
  }

  /** @type {Lexer["blockTokens"]} */
  blockTokens(text, ...rest) {
    return this.#spend(text.length, () => super.blockTokens(text, ...rest));
  }

  /** @type {Lexer["inlineTokens"]} */
  inlineTokens(text, ...rest) {
    return this.#spend(text.length, () => super.inlineTokens(text, ...rest));
  }

  /** @type {Lexer["inline"]} */
  inline(text, ...rest) {
    return this.#spend(WORK_PER_PIECE, () => super.inline(text, ...rest));
  }
}

/**
 * @param {string} text
 * @returns {Token[] | null} null if it is too long or too tangled
 */
export function lex(text) {
  if (text.length > MAX_CHARS) return null;
  try {
    return new BoundedLexer(WORK_PER_CHAR * text.length + SPARE_WORK).lex(text);
  } catch {
    return null;
  }
}
