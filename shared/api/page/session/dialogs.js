// Renaming, ending and deleting a session.
import { api } from "../core/api.js";
import { useDraft } from "../core/drafts.js";
import { go, route } from "../core/router.js";
import { html } from "../core/view.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { typed } from "../ui/fields.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
/** @import { Children, Session } from "../types.js" */

/** @typedef {{session: Session, onClose: () => void}} Props */

/** @param {{title: string, verb: string, danger?: boolean, act: () => Promise<unknown>, onClose: () => void, onCancel?: () => void, children: Children}} props */
export function Confirm({ title, verb, danger, act, onClose, onCancel = onClose, children }) {
  const { busy, error, run } = useAttempt();
  const footer = html`${problem(error)}
    <div class="buttons">
      <button type="button" onClick=${onCancel}>Cancel</button>
      <${SteadyButton} type="submit" class=${danger ? "danger" : "primary"} unready=${busy}>${verb}<//>
    </div>`;
  return html`<${Sheet} title=${title} footer=${footer} onClose=${onClose} onSubmit=${() => run(() => act().then(onClose))}>
    ${children}
  <//>`;
}

/** @param {Props} props */
export function Rename({ session, onClose }) {
  const [{ title }, update, drop] = useDraft(`title.${session.id}`, { title: session.title });
  const rename = () => api("PATCH", `/sessions/${session.id}`, { title }).then(drop);
  function cancel() {
    drop();
    onClose();
  }
  return html`<${Confirm} title="Rename session" verb="Save" act=${rename} onClose=${onClose} onCancel=${cancel}>
    <input autofocus aria-label="Title" maxlength="80" value=${title} onInput=${typed((text) => update({ title: text }))} />
  <//>`;
}

/** @param {Props} props */
export function End({ session, onClose }) {
  const end = () => api("POST", `/sessions/${session.id}/stop`);
  return html`<${Confirm} danger title="End this session?" verb="End session" act=${end} onClose=${onClose}>
    <p>“${session.title}” stops at once, in its terminal too. Its record stays.</p>
  <//>`;
}

/** @param {Props} props */
export function Delete({ session, onClose }) {
  async function remove() {
    await api("DELETE", `/sessions/${session.id}`);
    if (route.value.session === session.id) go("/", { replace: true });
  }
  return html`<${Confirm} danger title="Delete this session?" verb="Delete" act=${remove} onClose=${onClose}>
    <p>The record of “${session.title}” is removed for good. The files that it changed stay as they are.</p>
  <//>`;
}
