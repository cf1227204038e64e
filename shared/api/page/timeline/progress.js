// Whether a call or a subagent runs, has ended or never finished, and when.
import { useNow } from "../core/clock.js";
import { html } from "../core/view.js";
import { dateAndTime, timeOfDay } from "../text/format.js";
/** @import { callParts } from "./grouping.js" */

/** The tool of `live-gate -- CMD`, whose calls have an answer and no result. */
const SCRIPT_TOOL = "command";

/** Such as "3 s", "2 min" or "1 h 5 min". Under a second it is empty. @param {number} ms */
function duration(ms) {
  const [seconds, minutes] = [Math.floor(ms / 1000), Math.floor(ms / 60_000)];
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes >= 1 ? `${minutes} min` : seconds >= 1 ? `${seconds} s` : "";
}

/** @param {{since?: number}} props */
export function Running({ since }) {
  const now = useNow(1000);
  const took = duration(now - (since ?? now));
  return html`<span class="running" title=${since && `Since ${dateAndTime(since)}`}><span class="dot working"></span>Running${took && ` for ${took}`}</span>`;
}

/** @param {{word?: string, tone?: string, at: number, since?: number}} props */
export function Ended({ word, tone, at, since = at }) {
  const took = duration(at - since);
  return html`${word && html`<span class=${tone}>${word}${took && ` after ${took}`}</span>`}
    <time title=${dateAndTime(at)}>${timeOfDay(at)}</time>`;
}

/**
 * @param {ReturnType<typeof callParts>} parts
 * @param {boolean} current whether the loaded events reach the end of the log, so that no result lies beyond them
 */
export function progress({ call, asked, answer, refused, result, callerEnd }, current) {
  const since = (answer ?? call)?.at;
  const isAllAnswer = refused || (asked && (asked.kind !== "permission_request" || asked.tool === SCRIPT_TOOL));
  if (asked && !answer) return html`<span class="waiting">Waiting for an answer</span>`;
  if (answer && isAllAnswer) return html`<${Ended} at=${answer.at} />`;
  if (result && !result.unfinished) {
    return html`<${Ended} word=${result.ok ? "Done" : "Failed"} tone=${result.ok ? "" : "bad"} at=${result.at} since=${since} />`;
  }
  const cut = result ?? callerEnd;
  if (cut) return call && html`<${Ended} word="Never finished" tone="waiting" at=${cut.at} />`;
  return call && current && html`<${Running} since=${since} />`;
}
