import { useCell } from "../core/cell.js";
import { useNow } from "../core/clock.js";
import { useOnce } from "../core/fresh.js";
import { online } from "../core/updates.js";
import { html, useState } from "../core/view.js";
import { may } from "../hub/rights.js";
import { agentName, capitalised } from "../text/format.js";
import { attempt } from "../ui/attempt.js";
import { icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { isPlanning, switchPlan } from "./commands.js";
import { dot, stateName } from "./marks.js";
import { headline } from "./used.js";
/** @import { Session } from "../types.js" */

const Meter = lazy(() => import("./meter.js").then((module) => module.Meter));
const ModelPicker = lazy(() => import("./models.js").then((module) => module.ModelPicker));

const GATING = { every: "Gated", agent_rules: "Agent's rules", off: "Not gated" };

/** @param {string} mode the agent's own name for it, such as `acceptEdits` or `plan (emulated)` */
const modeName = (mode) =>
  capitalised(mode.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase()).replace(/^\w+(?=$| \()/, "$& mode");

/** @param {{session: Session}} props */
function PlanSwitch({ session }) {
  const [busy, setBusy] = useState(false);
  const on = isPlanning(session);
  function toggle() {
    setBusy(true);
    attempt(switchPlan(session).finally(() => setBusy(false)));
  }
  return html`<button type="button" aria-pressed=${on} disabled=${busy} title=${on ? "Leave plan mode" : "Enter plan mode"} onClick=${toggle}>
    ${on ? modeName(session.permission_mode ?? "") : "Plan"}
  </button>`;
}

/** @param {{session: Session}} props */
export function StatusLine({ session }) {
  const { model, gating, gated, permission_mode: mode } = session;
  const [sheet, setSheet] = useState(/** @type {unknown} */ (null));
  const [picks, plans] = [may("all") && session.can_switch_model, may("all") && session.can_plan];
  const used = headline(session, useNow(60_000));
  const name = html`<span class="one-line">${model ?? "Model"}</span>`;
  return html`<ul class="status" aria-label="Status">
    <li>${dot(session)}${stateName(session)}</li>
    ${session.detached && html`<li title="It runs on with nobody at its terminal">Detached</li>`}
    ${picks && html`<li class="shrinks"><button type="button" class="opens" title="Switch model" onClick=${() => setSheet(() => ModelPicker)}>${name}${icon("chevrons-up-down")}</button></li>`}
    ${!picks && model && html`<li class="shrinks" title=${model}>${name}</li>`}
    <li class=${gated ? "" : "warning"}>${icon(gated ? "shield" : "shield-off")}<span class=${gated && gating === "every" && plans && "spared"}>${GATING[gating]}</span></li>
    ${mode && mode !== "default" && !(plans && isPlanning(session)) && html`<li class="mode shrinks"><span class="one-line">${modeName(mode)}</span></li>`}
    ${plans && html`<li><${PlanSwitch} session=${session} /></li>`}
    ${used && html`<li class=${used.warns ? "warning" : ""}><button type="button" title="Usage" onClick=${() => setSheet(() => Meter)}>${used.text}</button></li>`}
    ${useCell(online) ? html`<li class="connection">${icon("wifi")}<span>Connected</span></li>` : html`<li class="connection warning">${icon("wifi-off")}Offline</li>`}
  </ul>
  ${sheet && html`<${sheet} session=${session} onClose=${() => setSheet(null)} />`}`;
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
