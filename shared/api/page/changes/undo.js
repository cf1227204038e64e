// Undo: a preview of the files that it would restore, then the deed.
import { ApiError, api } from "../core/api.js";
import { useVersioned } from "../core/fresh.js";
import { html, useMemo, useState } from "../core/view.js";
import { capitalised, plural, randomId } from "../text/format.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { useMore } from "../ui/more.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { toast } from "../ui/toasts.js";
import { LeftOut, Warnings } from "./caveats.js";
/** @import { Session, UndoChoice, UndoPlan } from "../types.js" */

const FILES_AT_ONCE = 200;
/** A large undo writes many files before it replies. */
const UNDO_TIMEOUT_MS = 120_000;
const ACTIONS = { restore: "Restore", delete: "Delete", recreate: "Bring back" };

/** @param {{plan: UndoPlan}} props */
function Preview({ plan }) {
  const { shown, more } = useMore(plan.files, FILES_AT_ONCE, "file");
  const files = shown.map(
    ({ path, action, merged }) => html`<li>
      <span class=${action === "delete" ? "chip danger" : "chip"}>${ACTIONS[action]}</span>
      <span><code>${visible(path)}</code>${merged && html`<small> Your later edits stay.</small>`}</span>
    </li>`,
  );
  const conflicts = plan.conflicts.map(({ path, why }) => html`<li><code>${visible(path)}</code>: ${why}</li>`);
  return html`${conflicts.length > 0 && html`<ul class="risks" aria-label="Conflicts">${conflicts}</ul>`}
    <${Warnings} texts=${plan.warnings} />
    ${files.length > 0 && html`<ul class="undo-files" aria-label="What it restores">${files}</ul>`}${more}
    <${LeftOut} files=${plan.left_out} title="Not recorded, so not touched" />`;
}

/** @type {(choice: UndoChoice, turn: number | undefined) => {title: string, lead: string}} */
function wording({ path, undo }, turn) {
  if (undo) return { title: "Take the undo back", lead: "Puts the files back as they were before the undo." };
  const before = turn ? `turn ${turn}` : "the last turn";
  return path
    ? { title: "Undo this file", lead: `Takes back what the agent did to this file from ${before} on.` }
    : { title: `Undo ${before}`, lead: `Takes back what the agent did to files from ${before} on.` };
}

/** @param {{session: Session, choice: UndoChoice, onClose: () => void}} props */
export function Undo({ session, choice, onClose }) {
  const route = `/sessions/${session.id}/undo`;
  const query = new URLSearchParams(Object.entries(choice).map(([name, value]) => [name, String(value)]));
  const [refusals, setRefusals] = useState(0);
  /** @type {{data?: UndoPlan, error?: string}} */
  const { data: plan, error: unplanned } = useVersioned(`${route}?${query}`, `${session.state} ${session.checkpoint} ${refusals}`);
  const { busy, error, run } = useAttempt();
  // The id makes a retry harmless if the first reply was lost.
  const id = useMemo(randomId, []);
  async function undo() {
    try {
      const { files } = await api("POST", route, { ...choice, id, plan: plan?.plan }, { timeout: UNDO_TIMEOUT_MS });
      toast(`${choice.undo ? "Redone" : "Undone"}: ${plural(files.length, "file")}`);
      onClose();
    } catch (failure) {
      // The files have moved on, so show the plan as it is now.
      if (failure instanceof ApiError && failure.status === 409) setRefusals(refusals + 1);
      throw failure;
    }
  }
  const { title, lead } = wording(choice, choice.turn ?? plan?.turn);
  const footer = html`${plan && html`<p class="muted">${plan.note}</p>`}
    ${problem(capitalised(plan?.refusal ?? (unplanned || error)))}
    <div class="buttons">
      <button type="button" onClick=${onClose}>Cancel</button>
      <${SteadyButton} class="primary" unready=${busy || !plan || Boolean(plan.refusal)} onClick=${() => run(undo)}>
        ${choice.undo ? "Redo" : "Undo"}${plan?.files.length ? ` ${plural(plan.files.length, "file")}` : ""}
      <//>
    </div>`;
  return html`<${Sheet} title=${title} footer=${footer} onClose=${onClose}>
    <p class="muted">${lead}</p>
    ${plan ? html`<${Preview} plan=${plan} />` : !unplanned && html`<p class="muted" role="status">Comparing the files…</p>`}
  <//>`;
}
