// The recent sessions, beside every view on a wide screen.
import { useCell } from "../core/cell.js";
import { useFresh } from "../core/fresh.js";
import { route } from "../core/router.js";
import { html } from "../core/view.js";
import { needing, pending } from "../requests/pending.js";
import { levelMark } from "../session/level-mark.js";
import { dot, stateName, unreadMark } from "../session/marks.js";
import { icon } from "../ui/icon.js";
import { wide } from "../ui/wide.js";
/** @import { Session } from "../types.js" */

const MAX_RECENT = 12;

/** @param {{current?: string}} props */
function Recent({ current }) {
  /** @type {Session[]} */
  const sessions = useFresh("/sessions").data?.sessions ?? [];
  return sessions.slice(0, MAX_RECENT).map(
    (session) => html`<a key=${session.id} href=${`/s/${session.id}`} aria-current=${session.id === current && "page"}
      title=${`${stateName(session)}: ${session.title}`}>
      ${dot(session)}<span class="one-line">${session.title}</span>${levelMark(session)}${session.id !== current && unreadMark(session)}
    </a>`,
  );
}

export function Sidebar() {
  const { session, view } = useCell(route);
  const waiting = (useCell(pending)?.length ?? 0) + useCell(needing).length;
  /** @type {(to: string, name: string, label: string, badge?: number) => unknown} */
  const link = (to, name, label, badge) =>
    html`<a href=${to ? `/#${to}` : "/"} aria-current=${!session && view === to && "page"}>
      ${icon(name)}<span class="one-line">${label}</span>${badge ? html`<span class="badge">${badge}</span>` : null}
    </a>`;
  if (!useCell(wide)) return null;
  return html`<nav class="sidebar" aria-label="Main">
    <div class="brand"><span class="logo"></span>live</div>
    ${link("", "inbox", "Inbox", waiting)} ${link("new", "plus", "New session")}
    <div class="recent"><p class="eyebrow">Recent</p><${Recent} current=${session} /></div>
    ${link("settings", "settings", "Settings")}
  </nav>`;
}
