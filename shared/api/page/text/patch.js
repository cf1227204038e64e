// Reading unified diffs.

/**
 * @typedef {object} DiffLine
 * @property {"added" | "removed" | "same" | "hunk"} kind
 * @property {string} text
 * @property {number} [number] its number in the file that has it, the new one if both do
 * @property {number} [before] where it stands in the old file
 * @property {number} [after] where it stands in the new file
 * @property {boolean} [unended] whether no newline follows it
 */

/** @param {string} diff */
export function parseDiff(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  // Only the first pair is a header: further down, `--- x` is a removed line that began with `-- `.
  if (lines[0]?.startsWith("--- ") && lines[1]?.startsWith("+++ ")) lines.splice(0, 2);
  let [before, after] = [Number.NaN, Number.NaN];
  return lines.map(
    /** @returns {DiffLine} */ (text) => {
      if (text.startsWith("+")) return { kind: "added", text, before, after, number: after++ };
      if (text.startsWith("-")) return { kind: "removed", text, before, after, number: before++ };
      if (text.startsWith("\\")) return { kind: "hunk", text };
      if (text.startsWith("@@")) {
        const starts = text.match(/^@@ -(\d+)\S* \+(\d+)/);
        [before, after] = [Number(starts?.[1]), Number(starts?.[2])];
        return { kind: "hunk", text };
      }
      return { kind: "same", text, before: before++, after, number: after++ };
    },
  );
}

/** @param {string} diff */
export function countChanges(diff) {
  const kinds = parseDiff(diff).map((line) => line.kind);
  const count = (/** @type {string} */ wanted) => kinds.filter((kind) => kind === wanted).length;
  return { added: count("added"), removed: count("removed") };
}
