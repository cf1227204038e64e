import { useCell } from "../core/cell.js";
import { useOnce } from "../core/fresh.js";
import { online } from "../core/updates.js";
import { html } from "../core/view.js";
import { agentName, capitalised, compact } from "../text/format.js";
import { icon } from "../ui/icon.js";
import { dot, stateName } from "./marks.js";
/** @import { Session } from "../types.js" */

const GATING = { every: "Gated", agent_rules: "Agent's rules", off: "Not gated" };

/** @param {string} mode the agent's own name for it, such as `acceptEdits` or `plan (emulated)` */
const modeName = (mode) =>
  capitalised(mode.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase()).replace(/^\w+(?=$| \()/, "$& mode");

/** @param {{session: Session}} props */
export function StatusLine({ session }) {
  const { model, gating, gated, permission_mode: mode, input_tokens: read, output_tokens: written } = session;
  return html`<ul class="status" aria-label="Status">
    <li>${dot(session)}${stateName(session)}</li>
    ${session.detached && html`<li title="It runs on with nobody at its terminal">Detached</li>`}
    ${model && html`<li class="shrinks" title=${model}><span class="one-line">${model}</span></li>`}
    <li class=${gated ? "" : "warning"}>${icon(gated ? "shield" : "shield-off")}${GATING[gating]}</li>
    ${mode && mode !== "default" && html`<li class="mode shrinks"><span class="one-line">${modeName(mode)}</span></li>`}
    ${read + written > 0 && html`<li title=${`${read} in, ${written} out`}>${compact(read + written)} tokens</li>`}
    ${useCell(online) ? html`<li class="connection">${icon("wifi")}<span>Connected</span></li>` : html`<li class="connection warning">${icon("wifi-off")}Offline</li>`}
  </ul>`;
}

/** @param {{names: string[]}} props */
export const Watchers = ({ names }) =>
  names.length > 1 &&
  html`<p class="watchers" title="Watching">
    ${icon("eye")}<span class="screen-reader-only">Watching: </span><span class="one-line">${names.join(", ")}</span>
  </p>`;

/** @param {{id: string, relation: string}} props */
function Related({ id, relation }) {
  /** @type {Session | undefined} */
  const other = useOnce(`/sessions/${id}/events?last=1`).data?.session;
  return (
    other &&
    html`<a href=${`/s/${id}`}>${icon("forward")}<span class="one-line">${relation} ${agentName(other.agent)}: ${other.title}</span></a>`
  );
}

/** @param {{session: Session}} props */
export const Handoffs = ({ session: { handoff_from, handoff_to } }) =>
  html`<div class="handoffs">
    ${handoff_from && html`<${Related} id=${handoff_from} relation="Handed off from" />`}
    ${handoff_to?.map((id) => html`<${Related} key=${id} id=${id} relation="Handed off to" />`)}
  </div>`;
