// Turns a range of events into the rows that a reader sees.
/** @import { EventOf, LogEvent, Turn } from "../types.js" */

/**
 * An event, with the later ones that belong to it: a call's request, answer, diffs and result, or
 * a message's receipt. The row of a subagent, or of a run of passed calls, holds its rows.
 * A row with `turn` says what that turn changed.
 * @typedef {{event: LogEvent, parts: LogEvent[], rows?: Row[], passed?: boolean, subagent?: Subagent, turn?: Turn}} Row
 */

/**
 * @typedef {object} Subagent
 * @property {LogEvent} last its newest event
 * @property {boolean} running
 * @property {string} [task]
 * @property {EventOf<"subagent_start">} [start] its newest start
 * @property {EventOf<"subagent_end">} [end] the end of the work that began then
 * @property {Row} [launch] the call that started it
 */

/**
 * The key by which an event is matched to an earlier row.
 * @param {LogEvent} event
 */
function thread(event) {
  if (event.kind === "subagent_start") return undefined;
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
  "subagent_start",
  "subagent_end",
];

/**
 * Each subagent's row, by its id, with no rows in it yet.
 * @param {LogEvent[]} events
 * @param {string[]} working
 */
function subagentRows(events, working) {
  /** @type {Map<string, Row & {rows: Row[], subagent: Subagent}>} */
  const found = new Map();
  for (const event of events) {
    const id = event.subagent;
    if (!id) continue;
    const row = found.get(id) ?? { event, parts: [], rows: [], subagent: { last: event, running: working.includes(id) } };
    const subagent = /** @type {Subagent} */ (row.subagent);
    found.set(id, row);
    subagent.last = event;
    subagent.task = event.task ?? subagent.task;
    if (event.kind === "subagent_start") [subagent.start, subagent.end] = [event, undefined];
    if (event.kind === "subagent_end") subagent.end = event;
  }
  return found;
}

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
  const { answer, pictures } = callParts(parts);
  return answer?.by === "rule" && answer.answer !== "deny" && pictures.length === 0;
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
 * A subagent's row is where it ended. While it works, it is at the end, where the reader looks.
 * @param {LogEvent[]} events
 * @param {Turn[]} turns
 * @param {string[]} working the subagents that work
 */
export function toRows(events, turns, working) {
  const ends = turnEnds(events, turns);
  /** @type {Row[]} */
  const top = [];
  /** @type {Map<string, Row>} */
  const threads = new Map();
  const subagents = subagentRows(events, working);
  const launched = new Map(events.flatMap((event) => (event.kind === "subagent_start" && event.call ? [[event.call, event.subagent]] : [])));
  /** @type {Set<Row>} the calls with no result yet */
  const open = new Set();

  /** @param {Row} row */
  function place(row) {
    const { event } = row;
    const started = subagents.get(("call" in event && launched.get(event.call ?? "")) || "");
    if (started) return void (started.subagent.launch = row);
    const list = subagents.get(event.subagent ?? "")?.rows ?? top;
    const follower = event.before ? threads.get(`call ${event.before}`) : undefined;
    const index = follower ? list.indexOf(follower) : -1;
    list.splice(index < 0 ? list.length : index, 0, row);
  }

  for (const event of events) {
    const turn = ends.get(event);
    if (turn) top.push({ event, parts: [], turn });
    const own = subagents.get(event.subagent ?? "");
    if (own && !own.subagent.running && event === (own.subagent.end ?? own.subagent.last)) top.push(own);
    if (event.kind === "session_end" || event.kind === "subagent_end") {
      for (const call of open) if (!event.subagent || call.event.subagent === event.subagent) call.parts.push(event);
    }
    const name = thread(event);
    let row = name ? threads.get(name) : undefined;
    if (!row && NO_ROW.includes(event.kind)) continue;
    if (!row) {
      row = { event, parts: [] };
      place(row);
    }
    if (event.kind === "tool_call") open.add(row);
    if (event.kind === "tool_result") open.delete(row);
    row.parts.push(event);
    if (name) threads.set(name, row);
    if ("request" in event) threads.set(`request ${event.request}`, row);
  }
  top.push(...[...subagents.values()].filter(({ subagent }) => subagent.running));
  // An agent's side request may leave nothing but its use of tokens.
  return foldPassed(top.filter(({ subagent, rows }) => !subagent || subagent.start || subagent.end || rows?.length));
}

/**
 * The parts of a call's row, by kind.
 * @param {LogEvent[]} parts
 */
export function callParts(parts) {
  const asked = parts.findLast((part) => part.kind === "permission_request" || part.kind === "question" || part.kind === "plan");
  const answer = parts.filter((part) => part.kind === "permission_answer").find(({ request }) => request === asked?.request);
  return {
    call: parts.find((part) => part.kind === "tool_call"),
    asked,
    answer,
    refused: answer && !["allow", "always"].includes(answer.answer),
    // A call that was given up may still end.
    result: parts.findLast((part) => part.kind === "tool_result"),
    diffs: parts.filter((part) => part.kind === "file_diff"),
    pictures: parts.filter((part) => part.kind === "picture"),
    callerEnd: parts.find((part) => part.kind === "session_end" || part.kind === "subagent_end"),
  };
}
