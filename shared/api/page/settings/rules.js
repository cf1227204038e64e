// The rules that Always allow and `live rules add` have made.
import { api } from "../core/api.js";
import { useNow } from "../core/clock.js";
import { useFresh } from "../core/fresh.js";
import { html } from "../core/view.js";
import { ruleText } from "../requests/labels.js";
import { baseName, capitalised, dateAndTime, lastUse } from "../text/format.js";
import { attempt, problem } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
import { SteadyButton } from "../ui/steady.js";
/** @import { Rule } from "../types.js" */

/** @type {(rule: Rule, now: number) => unknown} */
const row = ({ id, label, session, session_title, project, by, at, used_at }, now) =>
  html`<li key=${id}>
    <div class="entry">
      <span id=${`rule-${id}`}>${ruleText(capitalised(label))}</span>
      <small class="one-line" title=${project}>
        ${project ? `Project ${baseName(project)}` : session ? html`Session <a href=${`/s/${session}`}>${session_title}</a>` : "Everywhere"} · ${by}
      </small>
      <small>${lastUse(used_at, now)} · since ${dateAndTime(at)}</small>
    </div>
    <${SteadyButton} class="small" aria-describedby=${`rule-${id}`}
      onClick=${() => attempt(api("DELETE", `/rules/${id}`), "Rule removed")}>Remove<//>
  </li>`;

export function Rules() {
  const { data, error } = useFresh("/rules");
  const now = useNow(30_000);
  return html`<${Section} title="Rules">
    ${problem(error)}
    ${data?.rules.length === 0 && html`<p class="card muted">No rules. <b>Always allow</b> makes one, and what it covers then runs without asking.</p>`}
    ${data?.rules.length > 0 && html`<ul class="list">${data.rules.map((/** @type {Rule} */ rule) => row(rule, now))}</ul>`}
  <//>`;
}
