// The devices and share links that can get in.
import { api } from "../core/api.js";
import { useNow } from "../core/clock.js";
import { useFresh } from "../core/fresh.js";
import { me } from "../core/identity.js";
import { html } from "../core/view.js";
import { IS_HUB } from "../hub/rights.js";
import { dateAndTime, lastUse } from "../text/format.js";
import { attempt, problem } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
import { SteadyButton } from "../ui/steady.js";
/** @import { Access } from "../types.js" */

/** The server notes a use at most this often. */
const USE_PRECISION_MIN = 10;
const KINDS = { device: "Your browser", token: "Your token for scripts", viewer: "Viewer", commenter: "Commenter", owner: "Owner" };

/** @returns {{entries: Access[], error?: string}} */
export function useAccess() {
  const { data, error } = useFresh("/access");
  return { entries: data ? [...data.devices, ...data.shares] : [], error };
}

/** @param {{entry: Access, inSession?: boolean}} props */
function Entry({ entry: { id, name, kind, role, session, session_title, push, made_at, used_at, expires_at }, inSession }) {
  const [current, now] = [id === me.value?.id, useNow(30_000)];
  const use = current ? "In use" : lastUse(used_at, now, USE_PRECISION_MIN);
  return html`<li>
    <div class="entry">
      <span><b>${name}</b> ${current && html`<span class="chip">This device</span>`}</span>
      <small class="one-line">
        ${KINDS[kind === "share" ? role : kind]}${push && ", with notifications"}
        ${session && !inSession && html` of <a href=${`/s/${session}`}>${session_title}</a>`}
      </small>
      <small>${use} · ${expires_at ? `until ${dateAndTime(expires_at)}` : `since ${dateAndTime(made_at)}`}</small>
    </div>
    <${SteadyButton} class="small" aria-label=${current ? undefined : `Revoke ${name}`}
      onClick=${() => attempt(api("DELETE", `/access/${id}`), current ? undefined : `${name} can no longer get in`)}>
      ${current ? "Sign out" : "Revoke"}
    <//>
  </li>`;
}

/** @param {{entries: Access[], inSession?: boolean}} props */
export const AccessList = ({ entries, inSession }) =>
  entries.length > 0 &&
  html`<ul class="list">${entries.map((entry) => html`<${Entry} key=${entry.id} entry=${entry} inSession=${inSession} />`)}</ul>`;

export function Devices() {
  const { entries, error } = useAccess();
  return html`<${Section} title="Devices and links">
    ${problem(error)}
    <${AccessList} entries=${entries} />
    <p class="muted aside">To pair a phone, run <code>${IS_HUB ? "live hub pair" : "live phone"}</code> and scan the code.</p>
  <//>`;
}
