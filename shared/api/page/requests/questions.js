// An agent's questions, answered in place.
import { html, useId } from "../core/view.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice, typed } from "../ui/fields.js";
import { SteadyButton } from "../ui/steady.js";
import { updateAnswerDraft, useAnswerDraft } from "./comments.js";
import { answer } from "./pending.js";
/** @import { EventOf, Question } from "../types.js" */

/** @typedef {{chosen: string[], own: string}} Reply */

/** @param {{question: Question, reply: Reply, onChange: (reply: Reply) => void}} props */
function QuestionField({ question: { question, header, options: listed, multiple, field }, reply: { chosen, own }, onChange }) {
  const group = useId();
  // The option that leaves a field empty is needed only where a choice cannot be taken back.
  const options = field && field.type !== "choice" ? listed.slice(0, field.values?.length ?? 0) : listed;
  // A form's own message comes before its first field.
  const [, intro, title] = (field && question.match(/^(.*)\n(.*)$/s)) || ["", "", question];
  const chip = header && html`<span class="chip">${header}</span> `;
  /** @param {string} label */
  function toggle(label) {
    const labels = options.map((option) => option.label);
    const several = labels.filter((other) => chosen.includes(other) !== (other === label));
    onChange(multiple ? { chosen: several, own } : { chosen: [label], own: "" });
  }
  const prompt = options.length > 0 ? "Something else" : "Your answer";
  // A phone's number pad has no minus sign.
  const keys = field && Number(field.min) >= 0 ? { integer: "numeric", number: "decimal" }[String(field.type)] : undefined;
  return html`${intro && html`<p class="form-intro">${chip}${visible(intro)}</p>`}<fieldset>
    <legend>${!intro && chip}${visible(title)}</legend>
    ${options.map(
      ({ label, description }) => html`<${Choice} type=${multiple ? "checkbox" : "radio"} name=${group}
        label=${visible(label)} hint=${description} checked=${chosen.includes(label)} onChange=${() => toggle(label)} />`,
    )}
    ${
      !field?.values &&
      html`<input aria-label=${field ? title : prompt} placeholder=${!field && `${prompt}…`} inputmode=${keys} value=${own}
        onInput=${typed((text) => onChange({ chosen: multiple ? chosen : [], own: text }))} />`
    }
  </fieldset>`;
}

/** @param {{asked: EventOf<"question">}} props */
export function Questions({ asked }) {
  const blank = asked.questions.map(() => /** @type {Reply} */ ({ chosen: [], own: "" }));
  const { replies, text: reason } = useAnswerDraft(asked, { replies: blank, text: "" });
  // What is typed into a form is for its server, so it never becomes a comment for the agent.
  const isForm = asked.questions.some(({ field }) => field);
  const setReplies = (/** @type {Reply[]} */ all) =>
    updateAnswerDraft(asked, { replies: all, text: isForm ? "" : all.flatMap(({ own }) => own.trim() || []).join("\n") });
  const { busy, error, run } = useAttempt();
  const decline = () => run(() => answer(asked, { answer: "deny", reason }));
  const answers = replies.map(({ chosen, own }) => [...chosen, own.trim()].filter(Boolean).join(", "));
  const isIncomplete = asked.questions.some(({ field }, index) => !answers[index] && field?.required !== false);
  const send = () => run(() => answer(asked, { answer: "allow", answers }));
  return html`<div class="questions">
      ${asked.questions.map(
        (question, index) => html`<${QuestionField} question=${question} reply=${replies[index]}
          onChange=${(/** @type {Reply} */ reply) => setReplies(replies.with(index, reply))} />`,
      )}
    </div>
    ${problem(error)}
    <div class="buttons">
      <${SteadyButton} unready=${busy} onClick=${decline}>Decline<//>
      <${SteadyButton} class="primary" unready=${busy || isIncomplete} onClick=${send}>Send answer<//>
    </div>`;
}
