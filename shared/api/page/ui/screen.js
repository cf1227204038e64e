import { useCell } from "../core/cell.js";
import { isOwner, isTryingLink, me } from "../core/identity.js";
import { route } from "../core/router.js";
import { online } from "../core/updates.js";
import { html, useEffect, useRef } from "../core/view.js";
import { Bell } from "../requests/bell.js";
import { pending } from "../requests/pending.js";
import { IconButton, icon } from "./icon.js";
/** @import { Children } from "../types.js" */

let screensShown = 0;
/** The inbox as it was left, with its search. */
let inboxAddress = "/";

/**
 * The frame of every view: its header, the tab's title, and the offline notice.
 * @param {{title: string, detail?: Children, tools?: Children, home?: boolean, children: Children}} props
 */
export function Screen({ title, detail, tools, home = false, children }) {
  const waiting = useCell(pending)?.length ?? 0;
  useCell(route);
  if (home) inboxAddress = `/${location.search}`;
  const heading = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · live`;
    // Setting the badge fails where the app is not installed.
    navigator.setAppBadge?.(waiting).catch(() => {});
  }, [title, waiting]);
  // Changing views loads no page, so move the focus for keyboards and screen readers.
  useEffect(() => {
    if (screensShown++ > 0) heading.current?.focus();
  }, []);
  return html`<main class="screen">
    <header class="top">
      ${isOwner() && !home && html`<${IconButton} class="icon-button narrow-only" name="arrow-left" label="Back to the inbox" href=${inboxAddress} />`}
      <div class="two-lines"><h1 ref=${heading} tabindex="-1">${title}</h1>${detail}</div>
      ${isOwner() && html`<${Bell} />`}${tools}
    </header>
    <div role="alert">
      ${!useCell(online) && html`<p class="offline">${icon("wifi-off")}Offline. What you see may be out of date. Reconnecting…</p>`}
    </div>
    ${isTryingLink() && html`<p class="offline trying">${icon("eye")}You see what ${me.value?.name} sees.
      <button type="button" class="link" onClick=${() => location.reload()}>Back to your own view</button></p>`}
    ${children}
  </main>`;
}
