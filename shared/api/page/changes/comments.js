// Comments on lines that are not sent yet. Every keystroke is stored, so a reload loses nothing.
import { Cell, useCell } from "../core/cell.js";
import { draftChanges, draftsFrom, dropDraft, updateDraft } from "../core/drafts.js";
import { useMemo } from "../core/view.js";
import { obstacle } from "../hub/rights.js";
import { randomId } from "../text/format.js";
/** @import { DiffLine } from "../text/patch.js" */

/**
 * @typedef {object} Comment
 * @property {string} id
 * @property {string} session
 * @property {string} path
 * @property {number} line in the old file if `removed`, or else in the new one
 * @property {boolean} removed
 * @property {string} quote the line's text
 * @property {number} [turn] the turn whose diff was shown
 * @property {string} text
 */

const MAX_QUOTE_CHARS = 500;

/** The comment that was just added, which takes the focus. */
export const fresh = new Cell("");

export const mayComment = () => !obstacle();

/** Each is a draft of its own, since tabs that rewrote one list would lose each other's comments. */
const key = (/** @type {string} */ session, id = "") => `comment.${session}.${id}`;

/** @param {DiffLine} line */
const quoteOf = ({ text }) => text.slice(1, 1 + MAX_QUOTE_CHARS).toWellFormed();

/** By file and line, a removed line before its replacement. @type {(a: Comment, b: Comment) => number} */
const inReadingOrder = (a, b) =>
  a.path.localeCompare(b.path) || a.line - b.line || Number(b.removed) - Number(a.removed) || a.id.localeCompare(b.id);

/** @type {(session: string) => Comment[]} */
export const useComments = (session) =>
  useMemo(
    () => draftsFrom(key(session)).sort(inReadingOrder),
    [session, useCell(draftChanges)],
  );

/** @param {Comment} comment */
export const saveComment = (comment) => updateDraft(key(comment.session, comment.id), comment);

/** @param {Comment} comment */
export const removeComment = ({ session, id }) => dropDraft(key(session, id));

/** @type {(session: string, path: string, line: DiffLine, turn?: number) => void} */
export function addComment(session, path, line, turn) {
  /** @type {Comment[]} */
  const others = draftsFrom(key(session));
  others.filter(({ text }) => !text.trim()).forEach(removeComment);
  const place = { path, line: line.number ?? 0, removed: line.kind === "removed", quote: quoteOf(line), turn };
  fresh.set(randomId());
  saveComment({ id: fresh.value, session, ...place, text: "" });
}

/**
 * The nearest line with the comment's text, since the agent may have moved it.
 * @param {Comment} comment
 * @param {DiffLine[]} lines
 */
export function lineOf({ line: wanted, removed, quote }, lines) {
  const distance = (/** @type {DiffLine} */ { number = 0 }) => Math.abs(number - wanted);
  const alike = lines.filter((line) => (line.kind === "removed") === removed && line.text.startsWith(quote, 1) && quoteOf(line) === quote);
  // A line such as `}` says too little to be followed.
  return alike.sort((a, b) => distance(a) - distance(b)).find((line) => distance(line) === 0 || /\w{3}/.test(quote));
}

/** @param {Comment} comment */
export function placeOf({ path, line, removed, turn }) {
  const notes = [removed && "removed line", turn && `in turn ${turn}`].filter(Boolean).join(", ");
  return `${path}:${line}${notes && ` (${notes})`}`;
}

/** @param {Comment[]} comments */
export const asMessage = (comments) =>
  ["Comments on your changes:", ...comments.map((comment) => `${placeOf(comment)}\n> ${comment.quote}\n${comment.text.trim()}`)].join("\n\n");
