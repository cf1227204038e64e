// What this browser remembers across reloads.

/**
 * @param {string} key
 * @returns {any} null when nothing is kept
 */
export const recall = (key) => JSON.parse(localStorage.getItem(`live.${key}`) ?? "null");

/** @param {string} prefix */
export const keysFrom = (prefix) =>
  Object.keys(localStorage).flatMap((key) => (key.startsWith(`live.${prefix}`) ? [key.slice("live.".length)] : []));

/**
 * @param {string} prefix of their keys
 * @returns {any[]}
 */
export const recallAll = (prefix) => keysFrom(prefix).flatMap((key) => recall(key) ?? []);

/**
 * @param {string} key
 * @param {unknown} value an empty one is forgotten
 */
export function remember(key, value) {
  if (value) localStorage.setItem(`live.${key}`, JSON.stringify(value));
  else localStorage.removeItem(`live.${key}`);
}
