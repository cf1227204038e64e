// Reading unified diffs.

/** @typedef {{kind: "added" | "removed" | "same" | "hunk", text: string, number?: number}} DiffLine */

/** @param {string} diff */
export function parseDiff(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  // Only the first pair is a header: further down, `--- x` is a removed line that began with `-- `.
  if (lines[0]?.startsWith("--- ") && lines[1]?.startsWith("+++ ")) lines.splice(0, 2);
  let [before, after] = [Number.NaN, Number.NaN];
  return lines.map(
    /** @returns {DiffLine} */ (text) => {
      if (text.startsWith("+")) return { kind: "added", text, number: after++ };
      if (text.startsWith("-")) return { kind: "removed", text, number: before++ };
      if (text.startsWith("\\")) return { kind: "hunk", text };
      if (text.startsWith("@@")) {
        const starts = text.match(/^@@ -(\d+)\S* \+(\d+)/);
        [before, after] = [Number(starts?.[1]), Number(starts?.[2])];
        return { kind: "hunk", text };
      }
      before++;
      return { kind: "same", text, number: after++ };
    },
  );
}

/** @param {string} diff */
export function countChanges(diff) {
  const kinds = parseDiff(diff).map((line) => line.kind);
  const count = (/** @type {string} */ wanted) => kinds.filter((kind) => kind === wanted).length;
  return { added: count("added"), removed: count("removed") };
}

/** @param {string} line */
const words = (line) => line.slice(1).match(/[\p{L}\p{N}_]+|./gsu) ?? [];

/**
 * The common prefix and suffix of two lines, in whole words, not counting their `+` and `-`.
 * @param {string} old
 * @param {string} fresh
 * @returns {[start: number, end: number]}
 */
function commonEnds(old, fresh) {
  const [left, right] = [words(old), words(fresh)];
  let [same, start, end] = [0, 0, 0];
  while (same < left.length && left[same] === right[same]) start += left[same++]?.length ?? 0;
  while (Math.min(left.length, right.length) > same && left.at(-1) === right.at(-1)) {
    end += left.pop()?.length ?? 0;
    right.pop();
  }
  return [start, end];
}

/**
 * The unchanged prefix and suffix of each line that was replaced by a similar one.
 * @param {DiffLine[]} lines
 */
export function keptEnds(lines) {
  /** @type {Map<DiffLine, [start: number, end: number]>} */
  const kept = new Map();
  const signs = lines.map(({ kind }) => ({ removed: "-", added: "+", same: " ", hunk: " " })[kind]).join("");
  for (const { index, 0: run, 1: removed = "" } of signs.matchAll(/(-+)\+*/g)) {
    if (run.length !== 2 * removed.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      const [old, fresh] = [lines[at], lines[at + removed.length]];
      if (!old || !fresh) continue;
      const ends = commonEnds(old.text, fresh.text);
      if (3 * (ends[0] + ends[1]) >= old.text.length) kept.set(old, ends).set(fresh, ends);
    }
  }
  return kept;
}
