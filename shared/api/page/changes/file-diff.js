// One file's diff, with context that expands and comments on its lines.
import { useCell } from "../core/cell.js";
import { useVersioned } from "../core/fresh.js";
import { html, useMemo, useState } from "../core/view.js";
import { indentOf, lineText, tokensOf } from "../text/diff.js";
import { plural } from "../text/format.js";
import { languageOf, useSyntax } from "../text/syntax.js";
import { changedWords, partnersOf } from "../text/words.js";
import { problem } from "../ui/attempt.js";
import { icon } from "../ui/icon.js";
import { useMore } from "../ui/more.js";
import { wide } from "../ui/wide.js";
import { CommentBox } from "./comment-box.js";
import { addComment, lineOf, mayComment, useComments } from "./comments.js";
import { inView, linesOf, sideBySide, unified } from "./rows.js";
/** @import { DiffLine } from "../text/patch.js" */
/** @import { ChangedFile, Children, Session } from "../types.js" */
/** @import { Gap, Row } from "./rows.js" */

/** @typedef {{diff: string, lines: number}} Patch */

const ROWS_AT_ONCE = 1000;
/** How many lines one press reveals at each end of a gap. */
const STEP_LINES = 20;
/** Of a longer line, such as minified code, only the start is drawn. */
const MAX_LINE_CHARS = 4000;

/** @param {{gap: Gap, total: number, onReveal: (gaps: Gap[]) => void}} props */
function Hidden({ gap, total, onReveal }) {
  const { from, to } = gap;
  const isShort = to - from < 2 * STEP_LINES;
  const ends = [from > 1 && { from, to: from + STEP_LINES - 1 }, to < total && { from: to - STEP_LINES + 1, to }];
  return html`<div class="gap">
    <button type="button" onClick=${() => onReveal(isShort ? [gap] : ends.flatMap((end) => end || []))}>
      ${icon("chevrons-up-down")}${plural(to - from + 1, "unchanged line")}
    </button>
    ${!isShort && html`<button type="button" onClick=${() => onReveal([gap])}>Show all</button>`}
  </div>`;
}

/**
 * The whole file is read only once the reader asks for more context.
 * @param {string} route
 * @param {string} version
 * @param {boolean} whole
 * @returns {{patch?: Patch, error?: string}}
 */
function usePatch(route, version, whole) {
  const near = useVersioned(route, version);
  const all = useVersioned(whole ? `${route}&context=all` : null, version);
  return { patch: (!all.error && all.data) || near.data, error: near.error ?? all.error };
}

/** @param {{file: ChangedFile, session: Session, turn?: number}} props */
export function FileDiff({ file: { path, status, version }, session, turn }) {
  const [revealed, setRevealed] = useState(/** @type {Gap[]} */ ([]));
  const query = new URLSearchParams(turn ? { path, turn: String(turn) } : { path });
  const { patch, error } = usePatch(`/sessions/${session.id}/diff/file?${query}`, version, revealed.length > 0);
  const split = useCell(wide) && status !== "added" && status !== "deleted";
  const total = patch?.lines ?? 0;
  const lines = useMemo(() => inView(linesOf(patch?.diff ?? ""), revealed), [patch, revealed]);
  const partners = useMemo(() => partnersOf(lines), [lines]);
  const rows = useMemo(() => (split ? sideBySide(unified(lines, total), partners) : unified(lines, total)), [lines, split]);
  const tokenize = useSyntax(
    languageOf(path),
    useMemo(() => lines.map(({ text }) => text).join("\n"), [lines]),
  );
  const { shown, more } = useMore(rows, ROWS_AT_ONCE, "line");

  // Typing a comment redraws this component, but must not redraw its lines.
  const drawn = useMemo(() => {
    const tokens = tokensOf(lines, tokenize);
    /** @type {(line: DiffLine | undefined, number: number | undefined) => Children} */
    function cell(line, number) {
      if (!line) return html`<div class="line absent" />`;
      const name = `Comment on ${line.kind === "removed" ? "removed " : ""}line ${line.number}`;
      const cut = line.text.length - MAX_LINE_CHARS;
      return html`<div class=${`line ${line.kind}`}>
        ${
          mayComment()
            ? html`<button type="button" class="number" aria-label=${name} data-line=${number} onClick=${() => addComment(session.id, path, line, turn)} />`
            : html`<span class="number" data-line=${number} />`
        }
        <span class="code" style=${indentOf(line)}>
          ${lineText(line, tokens.get(line) ?? [], changedWords(line, partners.get(line)), MAX_LINE_CHARS)}
          ${cut > 0 && html`<small> … ${plural(cut, "more character")}</small>`}
          ${line.unended && line.kind !== "same" && html`<small> No newline at the end</small>`}
        </span>
      </div>`;
    }
    /** @param {Row} row */
    function draw({ gap, left, right }) {
      if (gap) return html`<${Hidden} gap=${gap} total=${total} onReveal=${(/** @type {Gap[]} */ gaps) => setRevealed((old) => [...old, ...gaps])} />`;
      return split ? html`<div class="pair">${cell(left, left?.before)}${cell(right, right?.after)}</div>` : cell(left, left?.number);
    }
    return shown.map(draw);
  }, [rows, shown.length, tokenize]);

  const onScreen = shown.flatMap(({ left, right }) => [left ?? [], right ?? []].flat());
  const comments = Map.groupBy(
    useComments(session.id).filter((comment) => comment.path === path),
    (comment) => lineOf(comment, onScreen),
  );
  /** @type {(line: DiffLine | undefined) => Children[]} */
  const boxes = (line) =>
    comments.get(line)?.map((comment) => html`<${CommentBox} key=${comment.id} comment=${comment} quoted=${!line} />`) ?? [];
  const body = shown.flatMap(({ left, right }, index) => [drawn[index], ...[...new Set([left, right])].flatMap((line) => (line ? boxes(line) : []))]);
  if (!patch) return problem(error) || html`<p class="file-note">Loading…</p>`;
  // A comment whose line is gone or hidden follows the diff, with its quote.
  return html`${problem(error)}<div class=${split ? "lines split" : "lines"}>${body}${boxes(undefined)}</div>${more}`;
}
