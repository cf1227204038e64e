// What stands in for the message box once a session has ended.
import { html } from "../core/view.js";
import { may } from "../hub/rights.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { CopyButton } from "../ui/copy.js";
import { icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { SteadyButton } from "../ui/steady.js";
import { Attachments } from "./attachments.js";
import { useMessageDraft } from "./draft.js";
/** @import { Session } from "../types.js" */

const WorktreeOffer = lazy(() => import("../worktree/offer.js").then((module) => module.WorktreeOffer));

/** @param {{session: Session}} props */
function UnsentDraft({ session }) {
  const { text, attachments, detach, clear } = useMessageDraft(session.id);
  if (!text.trim() && attachments.length === 0) return null;
  function discard() {
    attachments.forEach(detach);
    clear();
  }
  return html`<section class="unsent-draft" aria-label="Your draft">
    <div>
      <small>Your draft was not sent</small>
      ${text.trim() && html`<${CopyButton} text=${text} />`}
      <${SteadyButton} class="quiet small" onClick=${discard}>${icon("trash")}Discard<//>
    </div>
    ${text.trim() && html`<p tabindex="0">${text}</p>`}
    <${Attachments} session=${session.id} attachments=${attachments} uploads=${false} onRemove=${detach} />
  </section>`;
}

/** @param {{session: Session}} props */
export function Ended({ session }) {
  const { busy, error, run } = useAttempt();
  const resume = () => run(async () => (await import("../start/form.js")).start(`/sessions/${session.id}/resume`));
  return html`${problem(error)}
    ${may("all") && session.worktree_status === "undecided" && html`<${WorktreeOffer} key=${session.id} session=${session} />`}
    <${UnsentDraft} session=${session} />
    <div class="composer closed">
      <p>This session has ended${session.end_reason && `: it was ${session.end_reason}`}.</p>
      ${session.can_start && session.resumable && html`<${SteadyButton} unready=${busy} onClick=${resume}>${icon("play")}Resume<//>`}
    </div>`;
}
