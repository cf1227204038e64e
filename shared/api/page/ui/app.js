// The signed-in page.
import { useCell } from "../core/cell.js";
import { keepFresh } from "../core/fresh.js";
import { isOwner, me, refreshMe } from "../core/identity.js";
import { listen } from "../core/updates.js";
import { route } from "../core/router.js";
import { html, useEffect } from "../core/view.js";
import { Inbox } from "../inbox/inbox.js";
import { Sidebar } from "../inbox/sidebar.js";
import { pending, watchPending } from "../requests/pending.js";
import { gist } from "../requests/wording.js";
import { watchOutbox } from "../session/outbox.js";
import { SessionView } from "../session/session.js";
import { lazy } from "./lazy.js";
import { Toasts } from "./toasts.js";

const Settings = lazy(() => import("../settings/settings.js").then((module) => module.Settings));
const NewSession = lazy(() => import("../start/start.js").then((module) => module.NewSession));

/** Speaks the newest request to a screen reader, wherever its focus is. */
function Announcer() {
  const newest = useCell(pending)?.at(-1);
  return html`<div class="screen-reader-only" aria-live="polite">${newest && `Waiting: ${gist(newest)}`}</div>`;
}

export function App() {
  const { view, session: named } = useCell(route);
  const session = useCell(me)?.session ?? named;
  useEffect(() => {
    const stops = [listen(me.value?.id ?? ""), watchPending(), watchOutbox(), keepFresh(refreshMe)];
    // It repairs this device's subscription. If it cannot be loaded, the next start does that.
    if (isOwner()) import("../settings/push.js").catch(() => {});
    return () => stops.map((stop) => stop());
  }, []);
  let main = html`<${Inbox} />`;
  if (session) main = html`<${SessionView} key=${session} id=${session} view=${view} />`;
  else if (view === "settings") main = html`<${Settings} />`;
  else if (view === "new") main = html`<${NewSession} />`;
  return html`${isOwner() && html`<${Sidebar} />`}${main}<${Toasts} /><${Announcer} />`;
}
