// The patterns of the policy files. They are changed in the files, and accepted in a terminal.
import { html } from "../core/view.js";
import { LEVELS } from "../session/levels.js";
import { visible } from "../text/visible.js";
import { problem } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
/** @import { PolicyFile } from "../types.js" */

/** @param {PolicyFile} file */
function entry({ path, trust, allow, ask, deny, accepted }) {
  const lists = Object.entries({ Deny: deny, Ask: ask, Allow: allow }).filter(([, patterns]) => patterns.length > 0);
  return html`<li key=${path}><div class="entry policy">
    <code>${visible(path)}</code>
    ${!accepted && html`<p class="notice">What it loosens is not in force. To accept it, run <code>live rules accept</code> in the project.</p>`}
    <dl>
      ${trust && html`<dt>Level</dt><dd>${LEVELS[trust].name}</dd>`}
      ${lists.map(([name, patterns]) => html`<dt>${name}</dt><dd>${patterns.map((pattern) => html`<code>${visible(pattern)}</code>`)}</dd>`)}
    </dl>
  </div></li>`;
}

/** @param {{files: PolicyFile[], mistakes: string[]}} props */
export const Policies = ({ files, mistakes }) =>
  html`<${Section} title="Policy files">
    ${mistakes.map(problem)}
    ${
      files.length > 0
        ? html`<ul class="list">${files.map(entry)}</ul>`
        : mistakes.length === 0 && html`<p class="card muted">None. A project's <code>.live/policy.json</code> can list calls to allow, ask about or deny, such as <code>Bash(npm test *)</code>.</p>`
    }
  <//>`;
