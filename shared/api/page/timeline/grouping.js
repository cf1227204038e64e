// Turns a range of events into the rows that a reader sees.
/** @import { LogEvent, Turn } from "../types.js" */

/**
 * An event, with the later ones that belong to it: a call's request, answer, diffs and result, or
 * a message's receipt. The row of a subagent, or of a run of passed calls, holds its rows.
 * A row with `turn` says what that turn changed.
 * @typedef {{event: LogEvent, parts: LogEvent[], rows?: Row[], passed?: boolean, turn?: Turn}} Row
 */

/**
 * The key by which an event is matched to an earlier row.
 * @param {LogEvent} event
 */
function thread(event) {
  if ("call" in event) return `call ${event.call}`;
  if ("request" in event) return `request ${event.request}`;
  return "message" in event ? `message ${event.message}` : undefined;
}

/** Kinds that never get a row of their own: they add to another row, or to the status line. */
const NO_ROW = [
  "permission_answer",
  "request_extended",
  "message_delivered",
  "message_failed",
  "message_withdrawn",
  "usage",
  "turn_end",
  "session_update",
];

/**
 * The turns that changed files, by the event at which each one ends.
 * @param {LogEvent[]} events
 * @param {Turn[]} turns
 */
function turnEnds(events, turns) {
  const ends = turns.flatMap((turn, index) => {
    const next = turns[index + 1]?.seq ?? Infinity;
    if (!turn.files || next < (events[0]?.seq ?? 0)) return [];
    const own = events.filter(({ seq, subagent }) => seq > turn.seq && seq <= next && !subagent);
    // A plain command reports no end of its turn, and a killed agent may not.
    const end = own.findLast(({ kind }) => kind === "turn_end") ?? own.find(({ kind, seq }) => kind === "session_end" || seq === next);
    return end ? [/** @type {const} */ ([end, turn])] : [];
  });
  return new Map(ends);
}

/** @param {Row} row */
function hasPassed({ parts }) {
  const { answer } = callParts(parts);
  return answer?.by === "rule" && answer.answer !== "deny";
}

/**
 * Folds each run of passed calls into one row, with the thinking between them.
 * @param {Row[]} rows
 * @returns {Row[]}
 */
function foldPassed(rows) {
  const kinds = rows.map((row) => (hasPassed(row) ? "p" : row.event.kind === "thinking" && !row.rows ? "t" : "-"));
  return [...kinds.join("").matchAll(/p(?:t*p)+|./g)].map(({ index, 0: run }) => {
    const row = rows[index];
    if (run.length > 1) return { event: row.event, parts: [], rows: rows.slice(index, index + run.length), passed: true };
    return row.rows ? { ...row, rows: foldPassed(row.rows) } : row;
  });
}

/**
 * @param {LogEvent[]} events
 * @param {Turn[]} turns
 */
export function toRows(events, turns) {
  const ends = turnEnds(events, turns);
  /** @type {Row[]} */
  const top = [];
  /** @type {Map<string, Row>} */
  const threads = new Map();
  /** @type {Map<string, Row[]>} */
  const subagents = new Map();

  /** @param {LogEvent} event */
  function listFor(event) {
    if (!event.subagent) return top;
    let rows = subagents.get(event.subagent);
    if (!rows) {
      rows = [];
      subagents.set(event.subagent, rows);
      top.push({ event, parts: [], rows });
    }
    return rows;
  }

  for (const event of events) {
    const turn = ends.get(event);
    if (turn) top.push({ event, parts: [], turn });
    const name = thread(event);
    let row = name ? threads.get(name) : undefined;
    if (!row && NO_ROW.includes(event.kind)) continue;
    if (!row) {
      row = { event, parts: [] };
      const list = listFor(event);
      const follower = event.before ? threads.get(`call ${event.before}`) : undefined;
      const place = follower ? list.indexOf(follower) : -1;
      list.splice(place < 0 ? list.length : place, 0, row);
    }
    row.parts.push(event);
    if (name) threads.set(name, row);
    if ("request" in event) threads.set(`request ${event.request}`, row);
  }
  return foldPassed(top);
}

/**
 * The parts of a call's row, by kind.
 * @param {LogEvent[]} parts
 */
export function callParts(parts) {
  const asked = parts.findLast((part) => "call" in part && "request" in part);
  const answers = parts.filter((part) => part.kind === "permission_answer");
  return {
    call: parts.find((part) => part.kind === "tool_call"),
    asked,
    answer: answers.find(({ request }) => request === asked?.request),
    result: parts.find((part) => part.kind === "tool_result"),
    diffs: parts.filter((part) => part.kind === "file_diff"),
  };
}
