// Whether a new session gets a worktree of its own.
import { html, useState } from "../core/view.js";
import { Choice, TextField } from "../ui/fields.js";

export function useWorktree() {
  const [[worktree, setWorktree], [name, setName]] = [useState(false), useState("")];
  const fields = html`<${Choice} type="checkbox" label="Own worktree" checked=${worktree} onChange=${() => setWorktree(!worktree)}
      hint="It works on its own branch in its own folder, so several agents can share the project." />
    ${worktree && html`<${TextField} label="Branch" placeholder="Optional" maxlength="100" autocapitalize="off" spellcheck=${false} value=${name} onChange=${setName} />`}`;
  return { fields, choices: { worktree, worktree_name: name } };
}
