// Whether a new session gets a worktree of its own.
import { html } from "../core/view.js";
import { Choice, TextField } from "../ui/fields.js";

/** @typedef {{worktree?: boolean, worktree_name?: string}} Choices */

/** @param {{form: Choices, onChange: (change: Choices) => void}} props */
export const WorktreeFields = ({ form: { worktree = false, worktree_name = "" }, onChange }) =>
  html`<${Choice} type="checkbox" label="Own worktree" checked=${worktree} onChange=${() => onChange({ worktree: !worktree })}
      hint="It works on its own branch in its own folder, so several agents can share the project." />
    ${worktree && html`<${TextField} label="Branch" placeholder="Optional" maxlength="100" autocapitalize="off" spellcheck=${false}
      value=${worktree_name} onChange=${(/** @type {string} */ name) => onChange({ worktree_name: name })} />`}`;
