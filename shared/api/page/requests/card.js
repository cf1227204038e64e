// One open request, in the inbox or above a session's message box.
import { isOwner, me } from "../core/identity.js";
import { html, useEffect, useState } from "../core/view.js";
import { may, obstacle } from "../hub/rights.js";
import { plural, within } from "../text/format.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { SteadyButton } from "../ui/steady.js";
import { useComment } from "./comments.js";
import { Losses } from "./effects.js";
import { Asker, HEADINGS, REQUEST_ICONS, Urgency } from "./labels.js";
import { LevelOffer, SuggestedRule } from "./offers.js";
import { marked, Reasons } from "./parts.js";
import { answer } from "./pending.js";
import { gist } from "./wording.js";
/** @import { Asked, Children, Decision, Pending, Request } from "../types.js" */

const MAX_LINES = 3;
const MAX_LINE_CHARS = 200;
const MAX_REASONS = 2;

const loadReview = () => import("./review.js").then((module) => module.Review);
const Review = lazy(loadReview);
const Questions = lazy(() => import("./questions.js").then((module) => module.Questions));
const PlanReview = lazy(() => import("./plan.js").then((module) => module.PlanReview));

/**
 * Whether the card's one line is all there is to know. Anything else is allowed from its review.
 * @param {Asked} asked
 */
function isShownWhole(asked) {
  if (asked.kind !== "permission_request" || asked.high_risk) return false;
  const { action, summary } = asked;
  if (action.type === "command") return action.command === summary && !action.unsandboxed;
  return action.type === "read" && action.path === summary;
}

/**
 * The first lines of a command that has several. Its summary would join them.
 * @param {string} command
 */
function firstLines(command) {
  const lines = command.split("\n").flatMap((line) => line.replace(/[ \t]+/g, " ").trim() || []);
  const more = lines.length - MAX_LINES;
  const first = lines.slice(0, MAX_LINES).map((line) => html`<code class="one-line">${visible(line.slice(0, MAX_LINE_CHARS))}</code>`);
  return lines.length > 1 && [first, more > 0 && html`<small>+ ${plural(more, "line")}</small>`];
}

/** @param {{asked: Pending}} props */
function Summary({ asked }) {
  if (asked.kind === "plan") return html`<p class="clamped">${visible(asked.text.slice(0, 300).match(/[^#\s].*/)?.[0] ?? "")}</p>`;
  if (asked.kind === "question") return html`<p>${gist(asked)}</p>`;
  const isCommand = asked.action.type === "command";
  // In another tool's input, `description` means something else, such as the ticket to be filed.
  const description = isCommand && Object(asked.input).description;
  const summary = isCommand ? asked.summary : within(asked.summary, asked.cwd);
  const lines = asked.action.type === "command" && firstLines(asked.action.command);
  const parts = asked.action.type === "command" && asked.action.command === summary ? asked.parts : undefined;
  const elsewhere =
    asked.cwd !== asked.session_cwd && html`<small>In ${visible(within(asked.cwd, asked.session_cwd))}</small>`;
  return html`${typeof description === "string" && html`<p class="clamped">${visible(description)}</p>`}
    <${Losses} ...${asked} limit=${MAX_LINES} /><${Reasons} parts=${asked.parts} limit=${MAX_REASONS} />
    <p class="request-summary"><b>${visible(asked.tool)}</b> ${lines || html`<code>${marked(summary, parts, visible)}</code>`}${elsewhere}</p>`;
}

/**
 * A level passes only what is proven, so its call needs no review. A rule's command must have been seen.
 * @param {{asked: Request, unready: boolean, onChoose: (decision: Decision) => void}} props
 */
function Offers(props) {
  const { asked } = props;
  const needsReview = asked.high_risk || (asked.action.type === "command" && !isShownWhole(asked));
  const hint = asked.suggested !== undefined && html`<div class="offer">You keep allowing this. Review has a rule for it.</div>`;
  return html`<${LevelOffer} ...${props} />${needsReview ? hint : html`<${SuggestedRule} ...${props} />`}`;
}

/** @param {{asked: Pending}} props */
function Buttons({ asked }) {
  const [reviewing, setReviewing] = useState(false);
  const reason = useComment(asked);
  const { busy, error, run } = useAttempt();
  const decide = (/** @type {Decision} */ decision) => run(() => answer(asked, { ...decision, reason }));
  const choose = (/** @type {Decision["answer"]} */ choice) => () => decide({ answer: choice });
  // Preload the review. If that fails, the tap shows the error.
  useEffect(() => void loadReview().catch(() => {}), []);
  const whole = isShownWhole(asked) && !asked.masked;
  return html`${problem(error)}
    ${reason.trim() && !reviewing && html`<small class="clamped">With your comment: ${reason}</small>`}
    <div class="buttons">
      ${asked.kind !== "plan" && !reviewing && html`<${SteadyButton} unready=${busy} onClick=${choose("deny")}>Deny<//>`}
      <button type="button" class=${whole ? "" : "primary"} onClick=${() => setReviewing(true)}>Review</button>
      ${whole && !reviewing && html`<${SteadyButton} class="primary" unready=${busy} onClick=${choose("allow")}>Allow<//>`}
    </div>
    ${asked.kind === "permission_request" && !reviewing && html`<${Offers} asked=${asked} unready=${busy} onChoose=${decide} />`}
    ${reviewing && html`<${asked.kind === "plan" ? PlanReview : Review} asked=${asked} onClose=${() => setReviewing(false)} />`}`;
}

/** @param {{asked: Pending, origin?: Children}} props */
export function RequestCard({ asked: whole, origin }) {
  // Rules and levels need more of a hub's machine than answers do.
  const asked = may("all", whole) && !whole.masked ? whole : { ...whole, offers: [], level: undefined, suggested: undefined };
  const isOthers = !isOwner() || asked.role === "viewer" || (asked.masked && asked.role === "commenter");
  const reason = isOthers ? `Waiting for @${asked.owner ?? me.value?.owner} to approve · you can watch` : obstacle(asked);
  const masked = asked.masked && !reason && html`<p class="muted">Part of this is masked, so it can be allowed only on ${asked.machine}.</p>`;
  const risky = asked.kind === "permission_request" && asked.high_risk;
  return html`<article class=${risky ? "request risky" : "request"} aria-label=${HEADINGS[asked.kind]}>
    <div class="request-head">
      ${icon(REQUEST_ICONS[asked.kind])}<strong class="one-line">${HEADINGS[asked.kind]}</strong>
      <${Urgency} asked=${asked} />
    </div>
    ${origin}<${Asker} asked=${asked} />
    ${
      asked.kind === "question" && !reason
        ? html`<${Questions} asked=${asked} />`
        : html`<${Summary} asked=${asked} />${masked}${reason ? html`<p class="muted">${reason}</p>` : html`<${Buttons} asked=${asked} />`}`
    }
  </article>`;
}
