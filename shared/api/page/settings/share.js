// Making a link to one session for someone else.
import { api } from "../core/api.js";
import { useDraft } from "../core/drafts.js";
import { html, useState } from "../core/view.js";
import { IS_HUB } from "../hub/rights.js";
import { SharedWith } from "../hub/sharing.js";
import { Code } from "../text/code.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice, Select, TextField } from "../ui/fields.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { AccessList, useAccess } from "./access.js";
/** @import { Session } from "../types.js" */

const LIFETIMES = [
  ["3600", "In an hour"],
  ["86400", "In a day"],
  ["604800", "In a week"],
  ["", "Never"],
];
const ROLES = [
  ["viewer", "Viewer", "Watches, with secrets masked."],
  ["commenter", "Commenter", "Also sends messages, and can answer requests from a terminal. Allowed commands run as you."],
];

/** @param {{session: Session, onClose: () => void}} props */
export function Share({ session, onClose }) {
  const [{ name, role, lifetime }, update, drop] = useDraft(`share.${session.id}`, { name: "", role: "viewer", lifetime: "86400" });
  const set = (/** @type {string} */ field) => (/** @type {string} */ value) => update({ [field]: value });
  const [made, setMade] = useState({ name: "", link: "" });
  const { busy, error, run } = useAttempt();
  const shares = useAccess().entries.filter((entry) => entry.session === session.id);
  const create = () =>
    run(async () => {
      const { link } = await api("POST", `/sessions/${session.id}/shares`, {
        role,
        name,
        expires_in: Number(lifetime) || undefined,
      });
      setMade({ name, link });
      drop();
    });
  const local = !IS_HUB && /^http:\/\/(127\.0\.0\.1|localhost)[:/]/.test(made.link);
  const footer = html`<div role="status">${made.link && html`<${Code} label=${`Link for ${made.name}, shown only once`} text=${made.link} />`}</div>
    ${local && html`<p class="muted">It opens on this computer alone until you run <code>live phone</code>.</p>`}
    ${problem(error)}
    <div class="buttons"><${SteadyButton} type="submit" class="primary" unready=${busy}>Create link<//></div>`;
  return html`<${Sheet} title="Share this session" footer=${footer} onSubmit=${create} onClose=${onClose}>
    ${IS_HUB && html`<${SharedWith} session=${session.id} />`}
    <div class="side-by-side">
      <${TextField} label="Name" autofocus=${!IS_HUB} required placeholder="Who is it for?" value=${name} onChange=${set("name")} />
      <${Select} label="Expires" value=${lifetime} options=${LIFETIMES} onChange=${set("lifetime")} />
    </div>
    <fieldset aria-label="Role">
      ${ROLES.map(([key = "", label, hint]) => html`<${Choice} type="radio" name="role" label=${label} hint=${hint} checked=${role === key} onChange=${() => update({ role: key })} />`)}
    </fieldset>
    <${AccessList} entries=${shares} inSession />
  <//>`;
}
