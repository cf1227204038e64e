// The review sheet of a tool call.
import { html, useState } from "../core/view.js";
import { SCOPES, scopesOf } from "../session/levels.js";
import { capitalised } from "../text/format.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice, typed } from "../ui/fields.js";
import { Fold } from "../ui/fold.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { setComment, useComment } from "./comments.js";
import { Losses } from "./effects.js";
import { Asker, ruleText, Urgency } from "./labels.js";
import { LevelOffer } from "./offers.js";
import { Reasons } from "./parts.js";
import { answer } from "./pending.js";
import { Keys, shortcuts } from "./shortcuts.js";
import { Input, Subject } from "./subject.js";
import { useUnread } from "./unread.js";
/** @import { Decision, Request, Scope } from "../types.js" */

/** @typedef {{offer: number, scope: Scope}} Always */

/** @param {{asked: Request, always: Always, onChange: (always: Always) => void}} props */
function RuleChoice({ asked, always, onChange }) {
  const hint = (/** @type {number} */ offer) => (offer === asked.suggested ? "Suggested, since you keep allowing this" : offer > 0 && "Wider");
  const choices = () => html`<fieldset>
      <legend>Rule, from narrowest to widest</legend>
      ${asked.offers.map(
        ({ label }, offer) => html`<${Choice} type="radio" name="offer" label=${ruleText(capitalised(label))}
          hint=${hint(offer)} checked=${always.offer === offer} onChange=${() => onChange({ ...always, offer })} />`,
      )}
    </fieldset>
    <fieldset class="scopes">
      <legend>Lasts for</legend>
      ${scopesOf(asked).map(
        (scope) => html`<${Choice} type="radio" name="scope" label=${SCOPES[scope].name}
          checked=${always.scope === scope} onChange=${() => onChange({ ...always, scope })} />`,
      )}
    </fieldset>`;
  const suggested = always.offer === asked.suggested && "You keep allowing this. ";
  const summary = html`<span class="clamped">${suggested}<b>Always</b> covers ${ruleText(asked.offers[always.offer]?.label ?? "")}</span>`;
  return html`<${Fold} class="rule-choice" summary=${summary} content=${choices} />`;
}

/** @param {{asked: Request, onClose: () => void}} props */
export function Review({ asked, onClose }) {
  const [always, setAlways] = useState(/** @type {Always} */ ({ offer: asked.suggested ?? 0, scope: "session" }));
  const reason = useComment(asked);
  const { busy, error, run } = useAttempt();
  const { unread, readOn, end, prompt } = useUnread(asked.action.type === "command");
  const decide = (/** @type {Decision} */ decision) => () => run(() => answer(asked, { ...decision, reason }));
  const [allow, deny] = [decide({ answer: "allow" }), decide({ answer: "deny" })];
  const { action, risks } = asked;

  // The rule is in the footer, so that it is in sight however long the call is.
  const footer = html`${prompt}
    <${LevelOffer} asked=${asked} unready=${busy || unread} onChoose=${(/** @type {Decision} */ decision) => decide(decision)()} />
    ${asked.offers.length > 0 && html`<${RuleChoice} asked=${asked} always=${always} onChange=${setAlways} />`}
    <input aria-label="Reason for denying, or a comment" placeholder="A reason or comment for the agent"
      value=${reason} onInput=${typed((text) => setComment(asked, text))} />
    ${problem(error)}
    <div class="buttons answers">
      <${SteadyButton} class="danger" unready=${busy} onClick=${deny} aria-keyshortcuts="Meta+Backspace Control+Backspace">
        Deny<${Keys} of="deny" />
      <//>
      ${
        asked.offers.length > 0 &&
        html`<${SteadyButton} class="always" unready=${busy || unread} onClick=${decide({ answer: "always", ...always })}>
          Always allow ${SCOPES[always.scope].extent}
        <//>`
      }
      <${SteadyButton} class="primary" disabled=${asked.masked} unready=${busy || unread} onClick=${allow} aria-keyshortcuts="Meta+Enter Control+Enter">
        Allow<${Keys} of="allow" />
      <//>
    </div>`;

  return html`<${Sheet} wide title=${`Review ${asked.tool}`} beside=${html`<${Urgency} asked=${asked} />`}
    footer=${footer} onClose=${onClose} onKeyDown=${shortcuts(unread ? readOn : allow, deny)}>
    ${risks.length > 0 && html`<ul class="risks" aria-label="Why it is High risk">${risks.map((risk) => html`<li>${visible(capitalised(risk))}</li>`)}</ul>`}
    <${Asker} asked=${asked} /><${Losses} ...${asked} />
    <p class="muted">
      In <code>${visible(asked.cwd)}</code>
      ${action.type === "command" && action.unsandboxed && html`, <b>outside the agent's sandbox</b>`}
    </p>
    <${Subject} ...${asked} />${end}<${Reasons} parts=${asked.parts} />
    ${
      (action.type === "command" || action.type === "edit") &&
      html`<${Fold} summary="The tool's whole input" content=${() => html`<${Input} input=${asked.input} />`} />`
    }
  <//>`;
}
