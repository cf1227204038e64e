// The review sheet of a plan.
import { html, useState } from "../core/view.js";
import { Markdown } from "../text/markdown.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { typed } from "../ui/fields.js";
import { Sheet } from "../ui/sheet.js";
import { answer } from "./pending.js";
import { Keys, shortcuts } from "./shortcuts.js";
import { useSteady } from "./steady.js";
/** @import { EventOf } from "../types.js" */

/** @param {{asked: EventOf<"plan">, onClose: () => void}} props */
export function PlanReview({ asked, onClose }) {
  const [reason, setReason] = useState("");
  const { busy, error, run } = useAttempt();
  const { ref, guard } = useSteady();
  const approve = () => run(() => answer(asked, { answer: "allow" }));
  const sendBack = () => run(() => answer(asked, { answer: "deny", reason }));
  const footer = html`<textarea rows="2" aria-label="Comment" placeholder="What should change, if you send it back?"
      value=${reason} onInput=${typed(setReason)} />
    ${problem(error)}
    <div class="buttons" ref=${ref}>
      <button ...${guard(sendBack, busy)}>Send back<${Keys} of="deny" /></button>
      <button class="primary" ...${guard(approve, busy)}>Approve<${Keys} of="allow" /></button>
    </div>`;
  return html`<${Sheet} wide title="Review plan" footer=${footer} onClose=${onClose} onKeyDown=${shortcuts(approve, sendBack)}>
    <${Markdown} exact text=${asked.text} />
  <//>`;
}
