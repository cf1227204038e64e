// Turns a range of events into the rows that a reader sees.
/** @import { LogEvent } from "../types.js" */

/**
 * An event, with the later ones that belong to it: a call's request, answer, diffs and result, or
 * a message's receipt. A subagent's row holds its rows.
 * @typedef {{event: LogEvent, parts: LogEvent[], rows?: Row[]}} Row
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

/** @param {LogEvent[]} events */
export function toRows(events) {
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
  return top;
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
