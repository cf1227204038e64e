// One row of the timeline.
import { html, useMemo, useState } from "../core/view.js";
import { agentName, dateAndTime, plural, timeOfDay } from "../text/format.js";
import { Markdown } from "../text/markdown.js";
import { styled } from "../text/styled.js";
import { Fold } from "../ui/fold.js";
import { icon } from "../ui/icon.js";
import { Call } from "./call.js";
import { Bubble, Message } from "./message.js";
/** @import { Children, Line } from "../types.js" */
/** @import { Row } from "./grouping.js" */

/**
 * @typedef {object} Surroundings
 * @property {string} cwd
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
function draw({ row: { event, parts, rows }, surroundings }) {
  if (rows) {
    const calls = rows.filter((inner) => "call" in inner.event).length;
    const summary = html`<span class="call-icon">${icon("bot")}</span>
      <span class="one-line"><b>Subagent</b> <span class="muted">${plural(calls, "tool call")} · ${event.subagent}</span></span>`;
    return html`<${Fold} class="call subagent" summary=${summary} content=${() => drawRows(rows, surroundings)} />`;
  }
  switch (event.kind) {
    case "prompt":
      return html`<${Bubble} text=${event.text}><span>${timeOfDay(event.at)}</span><//>`;
    case "message":
      return html`<${Message} event=${event} receipt=${parts[1]} surroundings=${surroundings} />`;
    case "reply":
      return html`<${Markdown} text=${event.text} />`;
    case "thinking":
      return html`<${Fold} class="thinking" summary="Thinking" content=${() => html`<${Markdown} text=${event.text} />`} />`;
    case "output":
      return event.text.length > MAX_LINE_CHARS ? html`<${LongLine} line=${event} />` : styled(event);
    case "notice":
      if (event.alert) return html`<p class="notice alert" role="alert">${icon("triangle-exclamation-point")}${event.text}</p>`;
      return html`<p class="notice">${event.text}</p>`;
    case "session_start":
      return marker(`${agentName(event.agent)} ${event.seq > 1 ? "resumed" : "started"} · ${dateAndTime(event.at)}`);
    case "session_end":
      return marker(`Ended${event.exit_code ? ` (exit ${event.exit_code})` : ""} · ${dateAndTime(event.at)}`);
    case "model":
      return marker(`Model: ${event.model}`);
    default:
      return "call" in event && html`<${Call} parts=${parts} cwd=${surroundings.cwd} />`;
  }
}

/** @param {Props} props */
function OneRow(props) {
  const { event, parts, rows } = props.row;
  const kind = rows || "call" in event ? "call" : event.kind;
  // Events never change, so a row is redrawn only when it gains an event.
  return useMemo(
    () => html`<div class=${`row is-${kind}`} data-seq=${event.seq}>${draw(props)}</div>`,
    [parts.length, rows, kind === "message" && props.surroundings],
  );
}

/** @type {(rows: Row[], surroundings: Surroundings) => Children} */
export const drawRows = (rows, surroundings) =>
  rows.map(
    (row) => html`<${OneRow} key=${row.rows ? row.event.subagent : row.event.seq} row=${row} surroundings=${surroundings} />`,
  );
