// A subagent as one row: its task, state, calls and report.
import { html } from "../core/view.js";
import { plural } from "../text/format.js";
import { Markdown } from "../text/markdown.js";
import { visible } from "../text/visible.js";
import { Fold } from "../ui/fold.js";
import { icon } from "../ui/icon.js";
import { callParts } from "./grouping.js";
import { Ended, Running } from "./progress.js";
/** @import { Children } from "../types.js" */
/** @import { Row, Subagent } from "./grouping.js" */

const OUTCOMES = { done: "Done", failed: "Failed", stopped: "Stopped" };
const GLANCE_CHARS = 1000;

/** @param {{subagent: Subagent, rows: Row[], draw: (rows: Row[]) => Children}} props */
export function SubagentRow({ subagent: { task, start, end, running, launch }, rows, draw }) {
  const inner = rows.flatMap((row) => row.rows ?? row);
  const calls = inner.filter(({ event }) => "call" in event).map(({ parts }) => callParts(parts));
  const waits = calls.some(({ asked, answer }) => asked && !answer);
  const report = end?.outcome === "done" ? rows.findLast(({ event }) => event.kind === "reply") : undefined;
  const latest = running && calls.at(-1)?.call;
  const failed = end?.outcome === "failed";
  const kind = start?.name && start.name !== task ? start.name : "";
  const summary = html`<span class=${`call-icon ${failed ? "bad" : waits ? "asked" : ""}`}>${icon("bot")}</span>
    <span class="call-text">
      <span class="one-line"><b>Subagent</b> ${visible(task ?? "")} <span class="muted">${visible(kind)}</span></span>
      <span class="call-state">
        ${calls.length > 0 && html`<span>${plural(calls.length, "tool call")}${!start && (end || running) && " or more"}</span>`}
        ${waits ? html`<span class="waiting">Waiting for an answer</span>` : running && html`<${Running} since=${start?.at} />`}
        ${end && html`<${Ended} word=${OUTCOMES[end.outcome]} tone=${failed ? "bad" : ""} at=${end.at} since=${start?.at} />`}
      </span>
    </span>`;
  const content = () => html`${draw([...(launch ? [launch] : []), ...rows.filter((row) => row !== report)])}
    ${report && html`<section class="report" aria-label="Report"><small>Report</small>${draw([report])}</section>`}`;
  return html`<${Fold} class="call group subagent" summary=${summary} content=${content} />
    ${latest && html`<p class="call-more glance preview"><span class="one-line">${visible(`${latest.tool} ${latest.summary}`)}</span></p>`}
    ${report?.event.kind === "reply" && html`<div class="call-more glance report-start" inert><${Markdown} text=${report.event.text.slice(0, GLANCE_CHARS)} /></div>`}
    ${end?.reason && html`<p class="call-more said"><span>${visible(end.reason)}</span></p>`}`;
}
