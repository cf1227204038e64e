// The key by which the server knows a retry, so that it does the action once.
import { randomId } from "../text/format.js";

/** After this long, the same action is meant as a new one. */
const RETRY_WITHIN_MS = 120_000;

/**
 * The latest action, if it got no reply. Only the latest is kept: after another action, a repeat is meant anew.
 * @type {{action: string, key: string, at: number} | undefined}
 */
let unconfirmed;

/**
 * Runs an action with a new key, or with the key of its last try if that may have been carried out.
 * @template T
 * @param {string} action the method, path and body
 * @param {(key: string) => Promise<T>} run
 * @param {(error: unknown) => boolean} isUnconfirmed
 */
export async function withRetryKey(action, run, isUnconfirmed) {
  const last = unconfirmed;
  const key = last?.action === action && Date.now() - last.at < RETRY_WITHIN_MS ? last.key : randomId();
  unconfirmed = undefined;
  try {
    return await run(key);
  } catch (error) {
    if (isUnconfirmed(error)) unconfirmed = { action, key, at: Date.now() };
    throw error;
  }
}
