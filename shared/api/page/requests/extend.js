// Giving a tool call more time.
import { api } from "../core/api.js";
import { isOwner } from "../core/identity.js";
import { html } from "../core/view.js";
import { attempt } from "../ui/attempt.js";

/**
 * A stray tap does no harm, so this is a plain button.
 * @param {{asked: {request: string, expires_at: number, max_expires_at?: number}}} props
 */
export const Extend = ({ asked }) =>
  isOwner() &&
  (asked.max_expires_at ?? 0) > asked.expires_at &&
  html`<button type="button" class="extend" aria-label="+30 min" title="Wait 30 minutes longer before it is denied"
    onClick=${() => attempt(api("POST", `/requests/${asked.request}/extend`))}>+30<span>${"\u00a0"}min</span></button>`;
