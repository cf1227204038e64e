// Messages to the agent, each with its delivery state.
import { api } from "../core/api.js";
import { useCell } from "../core/cell.js";
import { me } from "../core/identity.js";
import { online } from "../core/updates.js";
import { html } from "../core/view.js";
import { may, obstacle } from "../hub/rights.js";
import { discard, outbox } from "../session/outbox.js";
import { timeOfDay } from "../text/format.js";
import { attempt } from "../ui/attempt.js";
import { CopyButton } from "../ui/copy.js";
import { lazy } from "../ui/lazy.js";
import { SteadyButton } from "../ui/steady.js";
/** @import { Children, EventOf, LogEvent } from "../types.js" */
/** @import { Surroundings } from "./row.js" */

const AttachedPictures = lazy(() => import("./attached.js").then((module) => module.AttachedPictures));

const ATTACHED_PICTURE = /^Attached: .*\/([0-9a-f]{8})-([\w.-]*\.(png|jpe?g|gif|webp))$/gim;

/** @param {{text: string, faded?: boolean, children: Children}} props */
export const Bubble = ({ text, faded, children }) =>
  html`<div class=${faded ? "bubble faded" : "bubble"}><p>${text}</p><small>${children}</small></div>`;

/** @param {{event: EventOf<"message">, receipt?: LogEvent, surroundings: Surroundings}} props */
export function Message({ event, receipt, surroundings: { current, sent, held } }) {
  const { session, message, from, from_id, text, at } = event;
  const withdraw = () => attempt(api("DELETE", `/sessions/${session}/messages/${encodeURIComponent(message)}`));
  const mayWithdraw = may("answer") || (!obstacle() && me.value?.person === from_id);
  /** @type {Children} */
  let state =
    current &&
    html`<span>Queued</span>${held && html`<span>(${held})</span>`}
      ${mayWithdraw && html`<${SteadyButton} class="link" onClick=${withdraw}>Withdraw<//>`}`;
  if (sent.includes(message)) state = html`<span>Queued in the agent</span>`;
  if (receipt?.kind === "message_delivered") state = html`<span>${receipt.shown ? "Shown in the terminal, not typed" : "Delivered"}</span>`;
  if (receipt?.kind === "message_withdrawn") state = html`<span>Withdrawn</span>`;
  if (receipt?.kind === "message_failed") state = html`<span class="bad">Failed: ${receipt.reason}</span>`;
  const pictures = may("all") ? [...text.matchAll(ATTACHED_PICTURE)] : [];
  return html`${pictures.length > 0 && html`<div class="pictures attached"><${AttachedPictures} session=${session} found=${pictures} /></div>`}
  <${Bubble} text=${text.replace(ATTACHED_PICTURE, "Attached: $2")} faded=${receipt?.kind !== "message_delivered"}>
    <span>${from}</span><span>${timeOfDay(at)}</span>${state}
  <//>`;
}

/** @param {{session: string, events: LogEvent[]}} props */
export function Unsent({ session, events }) {
  const reachable = useCell(online);
  const stored = (/** @type {string} */ id) => events.some((event) => event.kind === "message" && event.message === id);
  return useCell(outbox)
    .filter((message) => message.session === session && !stored(message.id))
    .map(
      ({ id, text, refusal }) => html`<div class="row" key=${id}><${Bubble} faded text=${text}>
        ${
          refusal
            ? html`<span class="bad">Failed: ${refusal}</span><${CopyButton} text=${text} />
                <${SteadyButton} class="link" onClick=${() => discard(id)}>Discard<//>`
            : html`<span>${reachable ? "Sending…" : "Not sent yet. It goes when live is back."}</span>`
        }
      <//></div>`,
    );
}
