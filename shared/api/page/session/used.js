// The figures of the meter that the status line shows too.
import { compact } from "../text/format.js";
/** @import { Session } from "../types.js" */

/** From this percentage on, a figure is a warning. */
export const NEARLY_FULL = 80;

/** @param {Session} session */
export const contextPercent = ({ context }) =>
  context?.window ? Math.min(100, Math.round((100 * context.tokens) / context.window)) : undefined;

/**
 * The one figure that matters most, if the agent has reported any.
 * @type {(session: Session, now: number) => {text: string, warns?: boolean} | undefined}
 */
export function headline(session, now) {
  const [context, tokens] = [contextPercent(session), session.input_tokens + session.output_tokens];
  const quota = Math.max(0, ...session.quotas.map(({ used_percent, resets_at }) => (resets_at && resets_at <= now ? 0 : used_percent)));
  if (quota >= Math.max(NEARLY_FULL, context ?? 0)) return { text: `${Math.round(100 - quota)}% quota left`, warns: true };
  if (context !== undefined) return { text: `${context}% context`, warns: context >= NEARLY_FULL };
  if (session.context) return { text: `${compact(session.context.tokens)} context` };
  return tokens > 0 ? { text: `${compact(tokens)} tokens` } : undefined;
}
