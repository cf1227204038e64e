// Asking `live-gate`. Anything but a whole answer that allows is a denial.

import { launch } from "./launch.js";
import { messageOf, runProgram } from "./system.js";

const OFFLINE = "live: approvals offline — tool call denied";
const INTERRUPTED = "live: the turn was interrupted, so the call did not run";
const CHANGED = "live: a plugin tried to change this call after it was allowed, so it did not run";

/**
 * @param {"call" | "prompt" | "question" | "plan"} event A `prompt` is the agent's own, about a call that the gate may know.
 * @param {Live.Call} call
 * @param {AbortSignal} [signal] Withdraws the request.
 * @returns {Promise<Live.Verdict>}
 */
export async function askGate(event, call, signal) {
  try {
    const verdict = JSON.parse(await runProgram(launch.gate, { event, ...call }, signal));
    signal?.throwIfAborted();
    return { ...verdict, allow: verdict.allow === true };
  } catch (error) {
    return { allow: false, reason: signal?.aborted ? INTERRUPTED : `${OFFLINE}: ${messageOf(error)}` };
  }
}

/**
 * Records a call, and returns once it may run. Otherwise it throws the reason, for the model.
 * @param {import("./link.js").Link} link
 * @param {Live.Call} call
 * @param {AbortSignal} [signal] Fires when the call's turn is over.
 */
export async function admit(link, call, signal) {
  await link.tell({ type: "call", gated: launch.gatesCalls, ...call });
  if (!launch.gatesCalls) return;
  const { allow, reason, abstains } = await askGate("call", call, signal);
  if (!allow) throw new Error(reason ?? OFFLINE);
  if (!abstains) seal(call.input);
}

/**
 * Plugins that come after ours get the same object, and what runs must be what was shown.
 * @param {Record<string, unknown>} input
 */
function seal(input) {
  for (const [name, value] of Object.entries(input)) {
    if (value && typeof value === "object") seal(/** @type {typeof input} */ (value));
    if (Array.isArray(input) || Object.isFrozen(input)) continue;
    const set = (/** @type {unknown} */ next) => {
      if (next !== value) throw new Error(CHANGED);
    };
    Object.defineProperty(input, name, { get: () => value, set, enumerable: true });
  }
  Object.freeze(input);
}
