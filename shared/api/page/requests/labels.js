import { useNow } from "../core/clock.js";
import { html } from "../core/view.js";
import { countdown } from "../text/format.js";
import { visible } from "../text/visible.js";
import { icon } from "../ui/icon.js";
import { Extend } from "./extend.js";
/** @import { Asked } from "../types.js" */

export const HEADINGS = { permission_request: "Permission requested", question: "Question", plan: "Plan ready" };
export const REQUEST_ICONS = { permission_request: "shield", question: "message-circle-question-mark", plan: "list-checks" };

/** @param {{until: number}} props */
function TimeLeft({ until }) {
  const left = until - useNow(1000);
  return html`<span class=${left < 60_000 ? "time-left short" : "time-left"} role="timer"
    title="It is denied when the time runs out">${countdown(left)}<span> left</span></span>`;
}

/** @param {{asked: Asked}} props */
export const Urgency = ({ asked }) =>
  asked.kind === "permission_request" &&
  html`${asked.high_risk && html`<span class="chip danger">${icon("triangle-exclamation-point")}High risk</span>`}
    <${TimeLeft} until=${asked.expires_at} /><${Extend} asked=${asked} />`;

/** @param {{asked: Asked}} props */
export const Asker = ({ asked: { subagent, task } }) =>
  subagent && html`<div class="asker">${icon("bot")}<span class="one-line">Subagent${task && `: ${visible(task)}`}</span></div>`;

/** @param {string} label a rule in words, with its command, if it has one, in backticks */
export function ruleText(label) {
  const [, before, command, after = ""] = label.match(/^([^`]*)`(.*)`([^`]*)$/s) ?? [];
  return command ? [visible(before ?? ""), html`<code>${visible(command)}</code>`, visible(after)] : visible(label);
}

/** @param {string} text a sentence that may quote several commands, each in backticks */
export const quoting = (text) =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? html`<code>${visible(piece)}</code>` : visible(piece)));
