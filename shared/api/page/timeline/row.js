// One row of the timeline.
import { html, useMemo, useState } from "../core/view.js";
import { agentName, dateAndTime, plural, timeOfDay } from "../text/format.js";
import { Markdown } from "../text/markdown.js";
import { styled } from "../text/styled.js";
import { Fold } from "../ui/fold.js";
import { icon } from "../ui/icon.js";
import { Call } from "./call.js";
import { Bubble, Message } from "./message.js";
import { passedSummary } from "./passed.js";
import { pathsInMarkdown } from "./paths.js";
import { SubagentRow } from "./subagent.js";
import { TurnChanges } from "./turn.js";
/** @import { Children, Line, Turns } from "../types.js" */
/** @import { Row } from "./grouping.js" */

/**
 * @typedef {object} Surroundings
 * @property {string} id the session
 * @property {string} cwd
 * @property {string} root the project
 * @property {Turns["undo"]} [undo]
 * @property {{seq: number, counts: string}} [ending] the session's last end, with its counts of calls
 * @property {boolean} current whether the loaded events reach the end of the log, so that no receipt lies beyond them
 * @property {string[]} sent the messages in the agent's own queue, which can no longer be withdrawn
 * @property {string} [held] why the queued messages have not reached the agent
 */
/** @typedef {{row: Row, surroundings: Surroundings}} Props */

/** Of a longer terminal line, such as minified JSON, only the start is drawn until the rest is asked for. */
const MAX_LINE_CHARS = 4000;
const START_CHARS = 500;

/** @param {{line: Line}} props */
function LongLine({ line }) {
  const [whole, setWhole] = useState(false);
  if (whole) return styled(line);
  return html`${line.text.slice(0, START_CHARS)}${"… "}
    <button type="button" class="link" onClick=${() => setWhole(true)}>Show all ${plural(line.text.length, "character")}</button>`;
}

/** @param {Children} text */
const marker = (text) => html`<p class="marker"><span>${text}</span></p>`;

/** @type {(props: Props) => Children} */
function draw({ row: { event, parts, rows, subagent, turn }, surroundings }) {
  if (turn) return html`<${TurnChanges} session=${surroundings.id} turn=${turn} undo=${surroundings.undo} />`;
  const inner = (/** @type {Row[]} */ some) => drawRows(some, surroundings);
  if (subagent) return html`<${SubagentRow} subagent=${subagent} rows=${rows} draw=${inner} />`;
  if (rows) return html`<${Fold} class="call group" summary=${passedSummary(rows, surroundings.current)} content=${() => inner(rows)} />`;
  switch (event.kind) {
    case "prompt":
      return html`<${Bubble} text=${event.text}><span>${timeOfDay(event.at)}</span><//>`;
    case "message":
      return html`<${Message} event=${event} receipt=${parts[1]} surroundings=${surroundings} />`;
    case "reply":
      return html`<${Markdown} text=${event.text} override=${pathsInMarkdown(surroundings)} />`;
    case "thinking":
      return html`<${Fold} class="thinking" summary="Thinking" content=${() => html`<${Markdown} text=${event.text} />`} />`;
    case "output":
      return event.text.length > MAX_LINE_CHARS ? html`<${LongLine} line=${event} />` : styled(event);
    case "notice":
      if (event.alert) return html`<p class="notice alert" role="alert">${icon("triangle-exclamation-point")}${event.text}</p>`;
      return html`<p class="notice">${event.text}</p>`;
    case "session_start":
      return marker(`${agentName(event.agent)} ${event.seq > 1 ? "resumed" : "started"} · ${dateAndTime(event.at)}`);
    case "session_end": {
      const counts = surroundings.ending?.seq === event.seq ? ` · ${surroundings.ending.counts}` : "";
      const how = event.exit_code && !event.update?.stopped ? `Ended (exit ${event.exit_code})` : "Ended";
      return marker(`${how} · ${dateAndTime(event.at)}${counts}`);
    }
    case "model":
      return marker(`Model: ${event.model}`);
    default:
      return "call" in event && html`<${Call} parts=${parts} folders=${surroundings} current=${surroundings.current} />`;
  }
}

/** @param {Props} props */
function OneRow(props) {
  const { event, parts, rows, turn } = props.row;
  const kind = turn ? "turn" : rows || "call" in event ? "call" : event.kind;
  // Events never change, so a row is redrawn only when it gains an event.
  return useMemo(
    () => html`<div class=${`row is-${kind}`} data-seq=${event.seq}>${draw(props)}</div>`,
    [parts.length, rows, kind === "call" && props.surroundings.current, ["turn", "message", "session_end"].includes(kind) && props.surroundings],
  );
}

/** @param {Row} row */
const keyOf = ({ event, subagent, turn }) => (turn ? `turn ${turn.turn}` : subagent ? `subagent ${event.subagent}` : event.seq);

/** @type {(rows: Row[], surroundings: Surroundings) => Children} */
export const drawRows = (rows, surroundings) =>
  rows.map((row) => html`<${OneRow} key=${keyOf(row)} row=${row} surroundings=${surroundings} />`);
