// A session that cannot go on without a person, though no request is open.
import { api } from "../core/api.js";
import { useVersioned } from "../core/fresh.js";
import { go } from "../core/router.js";
import { html, useState } from "../core/view.js";
import { may } from "../hub/rights.js";
import { agentName } from "../text/format.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { icon } from "../ui/icon.js";
import { SteadyButton } from "../ui/steady.js";
import { NEEDS } from "./marks.js";
/** @import { LogEvent, Session } from "../types.js" */

/** The cause is looked for among this many of the newest events. */
const RECENT_EVENTS = 100;
const MAX_CALLS = 5;
const REREAD_MS = 1000;

/**
 * The calls that have timed out since a person last answered or wrote.
 * @param {LogEvent[]} events
 */
function timedOutCalls(events) {
  const isByPerson = (/** @type {LogEvent} */ event) =>
    event.kind === "permission_answer" ? event.by_id : ["prompt", "message_delivered"].includes(event.kind) && !event.subagent;
  const since = events.slice(events.findLastIndex(isByPerson) + 1);
  const ids = since.map((event) => event.needs === "timed_out" && "request" in event && event.request);
  return events.filter((event) => event.kind === "permission_request").filter(({ request }) => ids.includes(request));
}

/** @param {{session: Session}} props */
function Cause({ session: { id, needs, agent, exit_code, last_seq } }) {
  /** @type {LogEvent[]} */
  const events = useVersioned(`/sessions/${id}/events?last=${RECENT_EVENTS}`, last_seq, REREAD_MS).data?.events ?? [];
  if (needs === "crash") {
    return html`<p class="clamped">${agentName(agent)} ended ${exit_code ? `with status ${exit_code}` : "unexpectedly"}.</p>`;
  }
  if (needs !== "timed_out") {
    const notice = events.findLast((event) => event.needs === needs);
    return html`<p class="clamped">${notice?.kind === "notice" && visible(notice.text)}</p>`;
  }
  const calls = timedOutCalls(events);
  const line = (/** @type {(typeof calls)[0]} */ { tool, summary }) =>
    html`<p class="request-summary one-line"><b>${visible(tool)}</b> <code>${visible(summary)}</code></p>`;
  return html`${calls.slice(0, MAX_CALLS).map(line)}
    <p class="clamped muted">Nobody answered in time, so ${calls.length > 1 ? `these ${calls.length} calls` : "the call"} did not run.</p>`;
}

/** @param {{session: Session}} props */
function Remedy({ session: { id, needs, headless, takes_prompts } }) {
  const [sent, setSent] = useState(false);
  const { busy, error, run } = useAttempt();
  const retry = () => run(() => api("POST", `/sessions/${id}/retry`).then(() => setSent(true)));
  const inTerminal = !headless && (needs === "dialog" || needs === "sign_in");
  return html`<div class="buttons">
      ${inTerminal && html`<button type="button" onClick=${() => go(`/s/${id}#terminal`)}>Open the terminal</button>`}
      ${needs === "crash" && html`<button type="button" onClick=${() => go(`/s/${id}`)}>Open</button>`}
      ${
        takes_prompts &&
        needs !== "dialog" &&
        needs !== "crash" &&
        html`<${SteadyButton} class="primary" unready=${busy} onClick=${retry}>${sent ? "Sent" : "Try again"}<//>`
      }
    </div>
    ${problem(error)}`;
}

/** @param {{session: Session, inInbox?: boolean}} props */
export function NeedCard({ session, inInbox }) {
  const { id, needs, state, title, cwd } = session;
  if (!needs || state === "blocked" || (state === "ended" && !inInbox)) return null;
  return html`<article class="request need" aria-label=${NEEDS[needs]}>
    <div class="request-head">${icon("triangle-exclamation-point")}<strong class="one-line">${NEEDS[needs]}</strong></div>
    ${inInbox && html`<div class="origin"><a class="one-line" href=${`/s/${id}`}>${title}</a><span>${visible(cwd)}</span></div>`}
    <${Cause} session=${session} />
    ${may("answer", session) && html`<${Remedy} session=${session} />`}
  </article>`;
}
