import { hook } from "./launch.js";

/**
 * The arguments of `$.process.run` that tell `live-hook`, which records it.
 * @param {string} event
 * @param {object} fields
 * @returns {[string[], { stdin: string }]}
 */
export const toHook = (event, fields) => [hook, { stdin: JSON.stringify({ hook_event_name: event, ...fields }) }];
