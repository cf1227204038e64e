// What a session has used: context, quota and money.
import { useNow } from "../core/clock.js";
import { html } from "../core/view.js";
import { agentName, capitalised, compact, dateAndTime, timeOfDay } from "../text/format.js";
import { Sheet } from "../ui/sheet.js";
import { contextPercent, NEARLY_FULL } from "./used.js";
/** @import { Quota, Session } from "../types.js" */

const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;

/** @param {{name: string, value: string, used?: number, note?: string}} props */
const Gauge = ({ name, value, used, note }) =>
  html`<div class="gauge">
    <b>${name}</b><span>${value}</span>
    ${used !== undefined && html`<progress class=${used >= NEARLY_FULL ? "warning" : ""} aria-label=${`${name} used`} max="100" value=${used} />`}
    ${note && html`<small>${note}</small>`}
  </div>`;

/** @type {(at: number, now: number) => string} */
function reset(at, now) {
  const minutes = Math.ceil((at - now) / MINUTE_MS);
  if (minutes >= DAY_MINUTES) return `Resets ${dateAndTime(at)}`;
  return `Resets at ${timeOfDay(at)}, in ${minutes >= 60 ? `${Math.floor(minutes / 60)} h ` : ""}${minutes % 60} min`;
}

/** @param {{quota: Quota, now: number}} props */
function QuotaGauge({ quota: { name, used_percent: used, resets_at: at }, now }) {
  const title = `${capitalised(name)} quota`;
  return at && at <= now
    ? html`<${Gauge} name=${title} value="Reset" note=${`Since ${dateAndTime(at)}. The next turn brings a new figure.`} />`
    : html`<${Gauge} name=${title} value=${`${Math.round(100 - used)}% left`} used=${used} note=${at && reset(at, now)} />`;
}

/** @param {{session: Session, onClose: () => void}} props */
export function Meter({ session, onClose }) {
  const { context, quotas, cost, input_tokens: read, output_tokens: written } = session;
  const [now, used] = [useNow(MINUTE_MS), contextPercent(session)];
  const tokens = context && `${compact(context.tokens)}${context.window ? ` of ${compact(context.window)}` : ""} tokens`;
  const money = cost?.amount.toLocaleString("en", { style: "currency", currency: cost.currency, maximumFractionDigits: cost.amount < 0.01 ? 4 : 2 });
  return html`<${Sheet} title="Usage" onClose=${onClose}>
    ${context && html`<${Gauge} name="Context" used=${used} value=${used === undefined ? tokens : `${used}% used`} note=${used !== undefined && tokens} />`}
    ${quotas.map((quota) => html`<${QuotaGauge} key=${quota.name} quota=${quota} now=${now} />`)}
    ${money && html`<${Gauge} name="Cost" value=${money} note=${`As ${agentName(session.agent)} estimates it, for this conversation`} />`}
    <${Gauge} name="Tokens" value=${`${compact(read)} in, ${compact(written)} out`} />
  <//>`;
}
