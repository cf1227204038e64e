// A session's trust level, as lists and the session's head show it.
import { html, useState } from "../core/view.js";
import { may } from "../hub/rights.js";
import { icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { LEVELS } from "./levels.js";
/** @import { Session, Trust } from "../types.js" */

const LevelPicker = lazy(() => import("./level-picker.js").then((module) => module.LevelPicker));

/** @param {Trust} level */
const levelTitle = (level) => `Trust level ${LEVELS[level].name}: passes ${LEVELS[level].passes}`;

/**
 * With no gate, everything runs unasked, and "Ask" would be untrue.
 * @param {Session} session
 */
const hasLevel = ({ gating, trust }) => gating !== "off" || trust !== "ask";

/** @param {Session} session */
export const levelMark = (session) =>
  hasLevel(session) && html`<span class="level" title=${levelTitle(session.trust)}>${LEVELS[session.trust].name}</span>`;

/** @param {{session: Session}} props */
export function SessionLevel({ session }) {
  const [picking, setPicking] = useState(false);
  if (!hasLevel(session)) return null;
  const { trust, state } = session;
  const text = html`${icon("shield-check")}<span class="screen-reader-only">Trust level: </span>${LEVELS[trust].name}`;
  if (!may("all") || state === "ended") return html`<span class="chip session-level" title=${levelTitle(trust)}>${text}</span>`;
  return html`<button type="button" class="small session-level" title=${levelTitle(trust)} onClick=${() => setPicking(true)}>${text}</button>
    ${picking && html`<${LevelPicker} session=${session} onClose=${() => setPicking(false)} />`}`;
}
