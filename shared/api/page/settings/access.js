// The devices and share links that can get in.
import { api } from "../core/api.js";
import { useFresh } from "../core/fresh.js";
import { me } from "../core/identity.js";
import { html } from "../core/view.js";
import { dateAndTime } from "../text/format.js";
import { attempt, problem } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
import { SteadyButton } from "../ui/steady.js";
/** @import { Access } from "../types.js" */

/** @returns {{entries: Access[], error?: string}} */
export function useAccess() {
  const { data, error } = useFresh("/access");
  return { entries: data ? [...data.devices, ...data.shares] : [], error };
}

/** @param {Access} entry */
function row({ id, name, role, session, made_at, expires_at }) {
  const current = id === me.value?.id;
  return html`<li key=${id}>
    <div class="entry">
      <span><b>${name}</b> ${current && html`<span class="chip">This device</span>`}</span>
      <small>
        ${session ? html`<a href=${`/s/${session}`}>${role === "viewer" ? "Viewer" : "Commenter"} of one session</a>` : "Owner"}
        ${expires_at ? ` · until ${dateAndTime(expires_at)}` : ` · since ${dateAndTime(made_at)}`}
      </small>
    </div>
    <${SteadyButton} class="small" aria-label=${current ? undefined : `Revoke ${name}`}
      onClick=${() => attempt(api("DELETE", `/access/${id}`), current ? undefined : `${name} can no longer get in`)}>
      ${current ? "Sign out" : "Revoke"}
    <//>
  </li>`;
}

/** @param {{entries: Access[]}} props */
export const AccessList = ({ entries }) => entries.length > 0 && html`<ul class="list">${entries.map(row)}</ul>`;

export function Devices() {
  const { entries, error } = useAccess();
  return html`<${Section} title="Devices and links">
    ${problem(error)}
    <${AccessList} entries=${entries} />
    <p class="muted aside">To pair a phone, run <code>live phone</code> and scan the code.</p>
  <//>`;
}
