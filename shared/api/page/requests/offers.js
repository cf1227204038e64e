// One tap that allows a call and stops the same question: a higher level, or the rule for a call that keeps coming.
import { html, useId } from "../core/view.js";
import { LEVELS, SCOPES, scopesOf } from "../session/levels.js";
import { SteadyButton } from "../ui/steady.js";
import { ruleText } from "./labels.js";
/** @import { Children, Decision, Request, Scope } from "../types.js" */

/** @typedef {{asked: Request, unready: boolean, onChoose: (decision: Decision) => void}} Props */

/** @param {Props & {decision: Decision, children: Children}} props */
function Offer({ asked, unready, onChoose, decision, children }) {
  const label = useId();
  const choice = (/** @type {Scope} */ scope) =>
    html`<${SteadyButton} class="small" unready=${unready} onClick=${() => onChoose({ ...decision, scope })}>${SCOPES[scope].name}<//>`;
  return html`<div class="offer" role="group" aria-labelledby=${label}>
    <p id=${label}>${children}</p>
    <div class="buttons">${scopesOf(asked).map(choice)}</div>
  </div>`;
}

/** @param {Props} props */
export function LevelOffer(props) {
  const trust = props.asked.level;
  return (
    trust &&
    html`<${Offer} ...${props} decision=${{ answer: "allow", trust }}>
      Allow, and stop asking about <b>${LEVELS[trust].passes}</b>:
    <//>`
  );
}

/** @param {Props} props */
export function SuggestedRule(props) {
  const { offers, suggested: offer } = props.asked;
  const label = offers[offer ?? -1]?.label;
  return (
    label &&
    html`<${Offer} ...${props} decision=${{ answer: "always", offer }}>
      You keep allowing this. Always allow <b>${ruleText(label)}</b>:
    <//>`
  );
}
