// The review sheet of a tool call.
import { html, useState } from "../core/view.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice, typed } from "../ui/fields.js";
import { Fold } from "../ui/fold.js";
import { Sheet } from "../ui/sheet.js";
import { ruleText, Urgency } from "./labels.js";
import { answer } from "./pending.js";
import { Keys, shortcuts } from "./shortcuts.js";
import { useSteady } from "./steady.js";
import { Input, Subject } from "./subject.js";
/** @import { Decision, EventOf, Pending } from "../types.js" */

/** @typedef {Pending & EventOf<"permission_request">} Request */
/** @typedef {{offer: number, scope: string}} Always */

/** @param {{asked: Request, always: Always, onChange: (always: Always) => void}} props */
function RuleChoice({ asked, always, onChange }) {
  const scopes = asked.project ? ["session", "project"] : ["session"];
  const choices = () => html`<fieldset>
      <legend>Rule</legend>
      ${asked.offers.map(
        ({ label }, offer) => html`<${Choice} type="radio" name="offer" label=${html`<span class="sentence">${ruleText(label)}</span>`}
          hint=${offer > 0 && "Wider"} checked=${always.offer === offer} onChange=${() => onChange({ ...always, offer })} />`,
      )}
    </fieldset>
    <fieldset class="side-by-side">
      <legend>Lasts for</legend>
      ${scopes.map(
        (scope) => html`<${Choice} type="radio" name="scope" label=${`This ${scope}`}
          checked=${always.scope === scope} onChange=${() => onChange({ ...always, scope })} />`,
      )}
    </fieldset>`;
  const summary = html`<span class="clamped"><b>Always</b> covers ${ruleText(asked.offers[always.offer]?.label ?? "")}</span>`;
  return html`<${Fold} class="rule-choice" summary=${summary} content=${choices} />`;
}

/** @param {{asked: Request, onClose: () => void}} props */
export function Review({ asked, onClose }) {
  const [always, setAlways] = useState({ offer: 0, scope: "session" });
  const [reason, setReason] = useState("");
  const { busy, error, run } = useAttempt();
  const { ref, guard } = useSteady();
  const decide = (/** @type {Decision} */ decision) => () => run(() => answer(asked, decision));
  const [allow, deny] = [decide({ answer: "allow" }), decide({ answer: "deny", reason })];
  const { action, risks } = asked;

  // The rule is in the footer, so that it is in sight however long the call is.
  const footer = html`${asked.offers.length > 0 && html`<${RuleChoice} asked=${asked} always=${always} onChange=${setAlways} />`}
    <input aria-label="Reason for denying" placeholder="If you deny, tell the agent why"
      value=${reason} onInput=${typed(setReason)} />
    ${problem(error)}
    <div class="buttons answers" ref=${ref}>
      <button class="danger" ...${guard(deny, busy)} aria-keyshortcuts="Meta+Backspace Control+Backspace">
        Deny<${Keys} of="deny" />
      </button>
      ${
        asked.offers.length > 0 &&
        html`<button class="always" ...${guard(decide({ answer: "always", ...always }), busy)}>
          Always allow for this ${always.scope}
        </button>`
      }
      <button class="primary" ...${guard(allow, busy)} aria-keyshortcuts="Meta+Enter Control+Enter">
        Allow<${Keys} of="allow" />
      </button>
    </div>`;

  return html`<${Sheet} wide title=${`Review ${asked.tool}`} beside=${html`<${Urgency} asked=${asked} />`}
    footer=${footer} onClose=${onClose} onKeyDown=${shortcuts(allow, deny)}>
    ${risks.length > 0 && html`<ul class="risks" aria-label="Why it is High risk">${risks.map((risk) => html`<li class="sentence">${visible(risk)}</li>`)}</ul>`}
    <${Subject} ...${asked} />
    <p class="muted">
      In <code>${visible(asked.cwd)}</code>
      ${action.type === "command" && action.unsandboxed && html`, <b>outside the agent's sandbox</b>`}
    </p>
    ${
      (action.type === "command" || action.type === "edit") &&
      html`<${Fold} summary="The tool's whole input" content=${() => html`<${Input} input=${asked.input} />`} />`
    }
  <//>`;
}
