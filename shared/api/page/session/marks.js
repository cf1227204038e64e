// A session's state, as lists and the status line show it.
import { html } from "../core/view.js";
/** @import { Session } from "../types.js" */

const STATES = { working: "Working", idle: "Idle", blocked: "Blocked", ended: "Ended" };
export const NEEDS = {
  timed_out: "Timed out",
  dialog: "Waiting in its terminal",
  sign_in: "Sign-in needed",
  rate_limit: "Rate limit",
  failed_turn: "Turn failed",
  crash: "Crashed",
};

/** @param {Session} session */
export function stateName({ state, needs, exit_code, stopped }) {
  const name = needs && state !== "blocked" ? NEEDS[needs] : STATES[state];
  return exit_code && !stopped ? `${name} (exit ${exit_code})` : name;
}

/** @param {Session} session */
export const dot = ({ state, needs }) => html`<span class=${`dot ${needs && state !== "ended" ? "blocked" : state}`}></span>`;

/** @param {Session} session */
export const unreadMark = ({ last_seq, seen_seq, role = "owner" }) =>
  role === "owner" && last_seq > seen_seq && html`<span class="unread" role="img" aria-label="Unread"></span>`;
