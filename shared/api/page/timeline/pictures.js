// The pictures that a call gave the agent.
import { useOnce } from "../core/fresh.js";
import { html, useState } from "../core/view.js";
import { IS_HUB, may } from "../hub/rights.js";
import { plural } from "../text/format.js";
import { lazy } from "../ui/lazy.js";
/** @import { EventOf } from "../types.js" */

const Sheet = lazy(() => import("../ui/sheet.js").then((module) => module.Sheet));

/** An `img` cannot send the token, so the picture comes as JSON. @param {{event: EventOf<"picture">}} props */
function Picture({ event: { session, file } }) {
  const { data, error } = useOnce(`/sessions/${session}/pictures/${encodeURIComponent(file)}`);
  const [large, setLarge] = useState(false);
  if (error) return html`<small>A picture cannot be shown: ${error}</small>`;
  const image = data && html`<img alt="What the tool showed the agent" src=${`data:${data.media_type};base64,${data.data}`} />`;
  return html`<button type="button" class="picture" aria-label="Enlarge the picture" onClick=${() => setLarge(true)}>${image}</button>
    ${large && html`<${Sheet} wide title="Picture" onClose=${() => setLarge(false)}>${image}<//>`}`;
}

/** A picture cannot be masked, so guests get none. @param {{pictures: EventOf<"picture">[]}} props */
export const Pictures = ({ pictures }) =>
  may("all")
    ? html`<div class="call-more pictures">${pictures.map((event) => html`<${Picture} key=${event.seq} event=${event} />`)}</div>`
    : html`<p class="call-more said">${plural(pictures.length, "picture")}, which only the owner can see${IS_HUB && ", on its machine"}</p>`;
