// Keeping or removing the worktree of a session that has ended.
import { api, isRefusal } from "../core/api.js";
import { useOnce, useVersioned } from "../core/fresh.js";
import { html, useState } from "../core/view.js";
import { Confirm } from "../session/dialogs.js";
import { visible } from "../text/visible.js";
import { attempt, problem } from "../ui/attempt.js";
import { SteadyButton } from "../ui/steady.js";
/** @import { Session } from "../types.js" */

/** @typedef {{folder: string, work: string | null, outcome: string, version: string}} Report */

const pathOf = (/** @type {Session} */ session) => `/sessions/${session.id}/worktree`;
const holds = (/** @type {Report} */ { work }) => work ?? "no uncommitted or unmerged work";

/** @param {{session: Session, onClose: () => void}} props */
export function RemoveWorktree({ session, onClose }) {
  const [refusals, setRefusals] = useState(0);
  // Read again only after a refusal. Otherwise a tap could agree to work that appeared just before it.
  const { data, error } = useVersioned(pathOf(session), refusals);
  /** @type {Report | undefined} */
  const report = data?.worktree;
  // The server refuses if the worktree holds other work than was shown here.
  const remove = () =>
    api("DELETE", `${pathOf(session)}?${new URLSearchParams({ version: report?.version ?? "" })}`).catch((failure) => {
      if (isRefusal(failure)) setRefusals(refusals + 1);
      throw failure;
    });
  const details = report
    ? html`<p>It has <b>${holds(report)}</b>.</p>
        <p>${visible(report.outcome)}</p>
        <p class="muted worktree-folder">${visible(report.folder)}</p>`
    : html`<p>${data ? "Its folder is gone already." : "Looking at what it holds…"}</p>`;
  return html`<${Confirm} danger title="Remove this worktree?" verb="Remove worktree" act=${remove} onClose=${onClose}>
    ${problem(error) || details}
  <//>`;
}

/** @param {{session: Session}} props */
export function WorktreeOffer({ session }) {
  const [removing, setRemoving] = useState(false);
  /** @type {Report | undefined} */
  const report = useOnce(pathOf(session)).data?.worktree;
  if (!report) return null;
  const keep = () => attempt(api("POST", `${pathOf(session)}/keep`), "The worktree stays");
  return html`<div class="worktree-offer" role="group" aria-label="Worktree">
      <p>Its worktree has ${holds(report)}.</p>
      <div class="buttons">
        <${SteadyButton} onClick=${() => setRemoving(true)}>Remove…<//>
        <${SteadyButton} onClick=${keep}>Keep<//>
      </div>
    </div>
    ${removing && html`<${RemoveWorktree} session=${session} onClose=${() => setRemoving(false)} />`}`;
}
