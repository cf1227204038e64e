// Arranging a file's diff into rows: which unchanged lines show, and which lines face each other.
import { parseDiff } from "../text/patch.js";
/** @import { DiffLine } from "../text/patch.js" */

/** @typedef {{from: number, to: number}} Gap hidden unchanged lines, by their numbers in the new file */
/** @typedef {{gap?: Gap, left?: DiffLine, right?: DiffLine}} Row a unified row has only `left` */

const CONTEXT_LINES = 3;

/**
 * The lines of a diff. CRLF shows only where it differs from line to line.
 * @param {string} diff
 */
export function linesOf(diff) {
  const all = diff ? parseDiff(diff) : [];
  const lines = all.flatMap((line, index) => (line.kind === "hunk" ? [] : [{ ...line, unended: all[index + 1]?.text[0] === "\\" }]));
  const isCrlf = lines.every(({ text, unended }) => unended || text.endsWith("\r"));
  return isCrlf ? lines.map((line) => ({ ...line, text: line.text.replace(/\r$/, "") })) : lines;
}

/**
 * The changed lines, those near them, and those that the reader has asked for.
 * @param {DiffLine[]} lines
 * @param {Gap[]} revealed
 */
export const inView = (lines, revealed) =>
  lines.filter(
    ({ after = 0 }, index) =>
      lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(({ kind }) => kind !== "same") ||
      revealed.some(({ from, to }) => from <= after && after <= to),
  );

/**
 * @param {DiffLine[]} lines
 * @param {number} total the number of lines in the new file
 * @returns {Row[]}
 */
export function unified(lines, total) {
  let next = 1;
  const gapUpTo = (/** @type {number} */ to) => (to >= next ? [{ gap: { from: next, to } }] : []);
  const rows = lines.flatMap((line) => {
    const { after = 0, kind } = line;
    const own = [...gapUpTo(after - 1), { left: line }];
    next = Math.max(next, kind === "removed" ? after : after + 1);
    return own;
  });
  return [...rows, ...gapUpTo(total)];
}

/**
 * Puts each removed line beside the line that replaced it.
 * @param {Row[]} rows unified
 * @param {Map<DiffLine, DiffLine>} partners
 */
export function sideBySide(rows, partners) {
  /** @type {Row[]} */
  const split = [];
  /** @type {DiffLine[]} */
  let removed = [];
  /** @type {DiffLine[]} */
  let added = [];
  /** Lays out the added lines so far, beside this many of the removed ones. */
  function flush(count = removed.length) {
    for (let index = 0; index < Math.max(count, added.length); index++) {
      split.push({ left: index < count ? removed[index] : undefined, right: added[index] });
    }
    [removed, added] = [removed.slice(count), []];
  }
  for (const { gap, left: line } of rows) {
    const partner = line?.kind === "added" && partners.get(line);
    if (partner) {
      flush(removed.indexOf(partner));
      split.push({ left: removed.shift(), right: line });
    } else if (line?.kind === "added") added.push(line);
    else if (line?.kind === "removed") removed.push(line);
    else {
      flush();
      split.push({ gap, left: line, right: line });
    }
  }
  flush();
  return split;
}
