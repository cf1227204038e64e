// A session's state, as lists and the status line show it.
import { html } from "../core/view.js";
/** @import { Session } from "../types.js" */

const STATES = { working: "Working", idle: "Idle", blocked: "Blocked", ended: "Ended" };

/** @param {Session} session */
export const stateName = ({ state, exit_code }) => STATES[state] + (exit_code ? ` (exit ${exit_code})` : "");

/** @param {Session} session */
export const dot = ({ state }) => html`<span class=${`dot ${state}`}></span>`;

/** @param {Session} session */
export const unreadMark = ({ last_seq, seen_seq }) =>
  last_seq > seen_seq && html`<span class="unread" role="img" aria-label="Unread"></span>`;
