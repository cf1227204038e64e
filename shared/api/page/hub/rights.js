// What this tab may do in a session. On a hub that depends on whose session it is, and on what its machine allows.
import { isOwner, me } from "../core/identity.js";
import { html } from "../core/view.js";
/** @import { Allow, Origin } from "../types.js" */

export const IS_HUB = Boolean(document.querySelector("meta[name=live-hub]"));

/** @type {Allow[]} */
const LEVELS = ["watch", "answer", "all"];

/** The session on screen. @type {Origin} */
let shown = {};
/** @param {Origin} session */
export const setShown = (session) => void (shown = session);

/**
 * Whether this is the owner, and the session's machine lets its hub do that much.
 * @param {Allow} level
 * @param {Origin} [session]
 */
export const may = (level, { role = "owner", allow = "all" } = shown) =>
  isOwner() && role === "owner" && LEVELS.indexOf(allow) >= LEVELS.indexOf(level);

/**
 * Why nothing can be sent to a session's machine from here, if that is so.
 * @param {Origin} [session]
 */
export function obstacle({ machine, online, allow, role = me.value?.role } = shown) {
  if (role === "viewer") return `You are watching as ${me.value?.name}.`;
  if (allow === "watch") return `${machine} lets this hub only watch.`;
  return online === false ? `${machine} is offline.` : "";
}

/** @param {Origin} session */
export const machineMark = ({ machine, owner, online, role }) =>
  machine &&
  html`<span class=${online ? "machine" : "machine away"}>${role === "owner" ? machine : `${owner}'s ${machine}`}${!online && ", offline"}</span>`;
