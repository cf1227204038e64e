// What the owner can do with a session.
import { api } from "../core/api.js";
import { html, useState } from "../core/view.js";
import { may } from "../hub/rights.js";
import { attempt } from "../ui/attempt.js";
import { icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { Menu } from "../ui/menu.js";
/** @import { Children, Session } from "../types.js" */

const Rename = lazy(() => import("./dialogs.js").then((module) => module.Rename));
const End = lazy(() => import("./dialogs.js").then((module) => module.End));
const Delete = lazy(() => import("./dialogs.js").then((module) => module.Delete));
const Share = lazy(() => import("../settings/share.js").then((module) => module.Share));
const HandOff = lazy(() => import("../start/start.js").then((module) => module.HandOff));
const RemoveWorktree = lazy(() => import("../worktree/offer.js").then((module) => module.RemoveWorktree));

/** @param {{session: Session, label: string}} props */
export function SessionMenu({ session, label }) {
  const [dialog, setDialog] = useState(/** @type {unknown} */ (null));
  const hasWorktree = session.state === "ended" && session.worktree_status && session.worktree_status !== "removed";
  const archived = !session.archived;
  const archive = () =>
    attempt(api("PATCH", `/sessions/${session.id}`, { archived }), archived ? "Archived" : "Back in the inbox");
  const open = (/** @type {unknown} */ component) => () => setDialog(() => component);
  /** @type {(name: string, text: string, act: () => unknown) => Children} */
  const item = (name, text, act) => html`<button type="button" onClick=${act}>${icon(name)}${text}</button>`;
  const [edits, controls] = [may("answer", session), may("all", session)];
  if (!may("watch", session)) return null;
  return html`<${Menu} name="ellipsis" label=${label}>
      ${edits && item("pencil", "Rename", open(Rename))} ${item("share-2", "Share", open(Share))}
      ${session.can_start && item("forward", "Hand off", open(HandOff))}
      ${edits && item("archive", archived ? "Archive" : "Unarchive", archive)}
      ${controls && hasWorktree && item("git-branch", "Remove worktree", open(RemoveWorktree))}
      ${controls && (session.state === "ended" ? item("trash", "Delete", open(Delete)) : item("power", "End session", open(End)))}
    <//>
    ${dialog && html`<${dialog} session=${session} onClose=${() => setDialog(null)} />`}`;
}
