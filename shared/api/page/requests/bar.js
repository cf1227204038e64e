// A session's open requests, one at a time, above its message box.
import { useCell } from "../core/cell.js";
import { html, useState } from "../core/view.js";
import { icon } from "../ui/icon.js";
import { RequestCard } from "./card.js";
import { pending, receipts } from "./pending.js";

const MAX_RECEIPTS = 3;

/** @param {{session?: string}} props without a session, that of any */
export function Receipt({ session }) {
  const all = useCell(receipts).filter((receipt) => !session || receipt.session === session);
  const more = all.length - MAX_RECEIPTS;
  return html`<div class="receipt" role="status">
    ${all.slice(-MAX_RECEIPTS).map(({ text }) => html`<p>${text}</p>`)}${more > 0 && html`<p>And ${more} more</p>`}
  </div>`;
}

/** @param {{session: string}} props */
export function RequestBar({ session }) {
  const open = useCell(pending)?.filter((asked) => asked.session === session) ?? [];
  const [chosen, choose] = useState("");
  const index = Math.max(
    0,
    open.findIndex(({ request }) => request === chosen),
  );
  const asked = open[index];
  const next = () => choose(open[(index + 1) % open.length]?.request ?? "");
  return html`<div class="above-bar">
      <${Receipt} session=${session} />
      ${
        open.length > 1 &&
        html`<button type="button" class="quiet small" onClick=${next}>
          ${index + 1} of ${open.length} · Next${icon("chevron-right")}
        </button>`
      }
    </div>
    ${asked && html`<${RequestCard} key=${asked.request} asked=${asked} />`}`;
}
