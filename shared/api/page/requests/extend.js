// Giving a tool call more time.
import { api } from "../core/api.js";
import { html } from "../core/view.js";
import { may } from "../hub/rights.js";
import { attempt } from "../ui/attempt.js";
/** @import { Origin } from "../types.js" */

/**
 * A stray tap does no harm, so this is a plain button.
 * @param {{asked: {request: string, expires_at: number, max_expires_at?: number} & Origin}} props
 */
export const Extend = ({ asked }) =>
  may("answer", asked) &&
  (asked.max_expires_at ?? 0) > asked.expires_at &&
  html`<button type="button" class="extend" aria-label="+30 min" title="Wait 30 minutes longer before it is denied"
    onClick=${() => attempt(api("POST", `/requests/${asked.request}/extend`))}>+30<span>${"\u00a0"}min</span></button>`;
