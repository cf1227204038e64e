// Which line of a diff replaced which, and the words that differ between the two.
/** @import { DiffLine } from "./patch.js" */

/** @typedef {[start: number, end: number]} Range in a line's text, not counting its `+` or `-` */

/** How far ahead the replacement of a removed line is looked for. */
const LOOK_AHEAD = 8;
const MIN_LIKENESS = 0.4;
/** Comparing two lines takes quadratic time, so longer ones are not compared. */
const MAX_LINE_CHARS = 1000;
const MAX_TABLE_CELLS = 10_000;

/** @type {(line: DiffLine) => string[]} */
const words = ({ text }) => (text.length <= MAX_LINE_CHARS && text.slice(1).match(/[\p{L}\p{N}_]+|\s+|./gsu)) || [];
/** @param {string[]} pieces */
const size = (pieces) => pieces.reduce((sum, piece) => sum + piece.length, 0);

/**
 * The share of two lines' characters, blanks aside, that are in words of both.
 * @type {(old: string[], fresh: string[]) => number}
 */
function likeness(old, fresh) {
  const left = Map.groupBy(old, (word) => word);
  return (2 * size(fresh.filter((word) => left.get(word)?.pop()))) / (size(old) + size(fresh) || 1);
}

/**
 * Pairs each removed line with a similar line that was added in its place. The map goes both ways.
 * @param {DiffLine[]} lines
 */
export function partnersOf(lines) {
  /** @type {Map<DiffLine, DiffLine>} */
  const partners = new Map();
  const signs = lines.map(({ kind }) => ({ removed: "-", added: "+", same: " ", hunk: " " })[kind]).join("");
  for (const { index, 0: run, 1: removed = "" } of signs.matchAll(/(-+)\+*/g)) {
    if (run === removed) continue;
    const block = lines.slice(index, index + run.length).map((line) => ({ line, own: words(line).filter((word) => word.trim()) }));
    let next = removed.length;
    for (const old of block.slice(0, removed.length)) {
      const scores = block.slice(next, next + LOOK_AHEAD).map(({ own }) => likeness(old.own, own));
      const best = Math.max(...scores);
      const fresh = block[next + scores.indexOf(best)];
      if (best < MIN_LIKENESS || !fresh) continue;
      partners.set(old.line, fresh.line).set(fresh.line, old.line);
      next += scores.indexOf(best) + 1;
    }
  }
  return partners;
}

/**
 * For each word of both lists, whether it is in their longest common subsequence.
 * @type {(old: string[], fresh: string[]) => boolean[][]}
 */
function kept(old, fresh) {
  const [left, right] = [old.map(() => false), fresh.map(() => false)];
  let [start, rows, columns] = [0, old.length, fresh.length];
  for (; start < Math.min(rows, columns) && old[start] === fresh[start]; start++) left[start] = right[start] = true;
  while (Math.min(rows, columns) > start && old[rows - 1] === fresh[columns - 1]) left[--rows] = right[--columns] = true;
  const width = columns - start + 1;
  if ((rows - start) * width > MAX_TABLE_CELLS) return [left, right];
  const table = new Uint16Array((rows - start + 1) * width);
  /** @type {(row: number, column: number) => number} */
  const cell = (row, column) => (row - start) * width + column - start;
  for (let row = rows - 1; row >= start; row--) {
    for (let column = columns - 1; column >= start; column--) {
      const at = cell(row, column);
      table[at] = old[row] === fresh[column] ? table[at + width + 1] + 1 : Math.max(table[at + width], table[at + 1]);
    }
  }
  for (let [row, column] = [start, start]; row < rows && column < columns; ) {
    if (old[row] === fresh[column]) left[row++] = right[column++] = true;
    else if (table[cell(row + 1, column)] >= table[cell(row, column + 1)]) row++;
    else column++;
  }
  return [left, right];
}

/**
 * The ranges of a line that its partner lacks. Those with only a blank between them are joined.
 * @param {DiffLine} line
 * @param {DiffLine | undefined} partner
 */
export function changedWords(line, partner) {
  /** @type {Range[]} */
  const ranges = [];
  if (!partner) return ranges;
  const own = words(line);
  const same = line.kind === "removed" ? kept(own, words(partner))[0] : kept(words(partner), own)[1];
  let end = 0;
  for (const [index, word] of own.entries()) {
    const [start, last] = [end, ranges.at(-1)];
    end += word.length;
    if (same[index]) continue;
    if (last && !line.text.slice(1 + last[1], 1 + start).trim()) last[1] = end;
    else ranges.push([start, end]);
  }
  return ranges;
}
