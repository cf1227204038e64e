// Starting a session from the page: anew, or with another session's work handed to it.
import { machine } from "../core/api.js";
import { me } from "../core/identity.js";
import { html } from "../core/view.js";
import { OnMachine } from "../hub/choice.js";
import { IS_HUB } from "../hub/rights.js";
import { Screen } from "../ui/screen.js";
import { Empty } from "../ui/section.js";
import { Sheet } from "../ui/sheet.js";
import { Conversations } from "./conversations.js";
import { useStartForm } from "./form.js";
/** @import { Machine, Session } from "../types.js" */

const NO_FOLDERS = html`<${Empty} title="No folder is open to the page">
  To start, resume and hand off sessions here, run <code>live daemon --dir FOLDER</code> on your computer${IS_HUB && html`, and <code>live hub allow all</code>`}.
<//>`;

function StartForm() {
  const { fields, footer, submit, place } = useStartForm();
  /** @param {Event} event */
  function send(event) {
    event.preventDefault();
    submit();
  }
  return html`<form class="column stack" onSubmit=${send}>${me.value?.can_start ? [fields, footer] : NO_FOLDERS}</form>
    ${place && html`<div class="column conversations"><${Conversations} ...${place} /></div>`}`;
}

export function NewSession() {
  const form = html`<${StartForm} />`;
  const canStart = (/** @type {Machine} */ { can_start }) => can_start;
  return html`<${Screen} title="New session">
    <div class="scroller">${IS_HUB ? html`<${OnMachine} label="Machine" fits=${canStart} otherwise=${NO_FOLDERS}>${form}<//>` : form}</div>
  <//>`;
}

/** @param {{session: Session, onClose: () => void}} props */
export function HandOff({ session, onClose }) {
  machine.id = session.machine_id ?? "";
  const { fields, footer, submit } = useStartForm(session);
  return html`<${Sheet} title="Hand off" footer=${footer} onSubmit=${submit} onClose=${onClose}>
    <p class="muted">A new session starts with a briefing on this one: the goal, the latest turns and the files changed.</p>
    ${fields}
  <//>`;
}
