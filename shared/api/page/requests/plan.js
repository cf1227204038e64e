// The review sheet of a plan.
import { html } from "../core/view.js";
import { ExactMarkdown } from "../text/exact.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { typed } from "../ui/fields.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { setComment, useComment } from "./comments.js";
import { answer } from "./pending.js";
import { Keys, shortcuts } from "./shortcuts.js";
/** @import { EventOf, Pending } from "../types.js" */

/** @param {{asked: Pending & EventOf<"plan">, onClose: () => void}} props */
export function PlanReview({ asked, onClose }) {
  const reason = useComment(asked);
  const { busy, error, run } = useAttempt();
  const approve = () => run(() => answer(asked, { answer: "allow", reason }));
  const sendBack = () => run(() => answer(asked, { answer: "deny", reason }));
  const footer = html`<textarea rows="2" aria-label="Comment" placeholder="A comment. The agent gets it with either answer."
      value=${reason} onInput=${typed((text) => setComment(asked, text))} />
    ${problem(error)}
    <div class="buttons">
      <${SteadyButton} unready=${busy} onClick=${sendBack}>Send back<${Keys} of="deny" /><//>
      <${SteadyButton} class="primary" unready=${busy} onClick=${approve}>Approve<${Keys} of="allow" /><//>
    </div>`;
  return html`<${Sheet} wide title="Review plan" footer=${footer} onClose=${onClose} onKeyDown=${shortcuts(approve, sendBack)}>
    <p class="muted">In <code>${visible(asked.session_cwd)}</code></p>
    <${ExactMarkdown} text=${asked.text} />
  <//>`;
}
