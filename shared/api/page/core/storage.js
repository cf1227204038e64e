// What this browser remembers across reloads.

/**
 * @param {string} key
 * @param {Storage} [storage]
 * @returns {any} null when nothing is kept
 */
export const recall = (key, storage = localStorage) => JSON.parse(storage.getItem(`live.${key}`) ?? "null");

/**
 * @param {string} prefix of their keys
 * @returns {any[]}
 */
export const recallAll = (prefix) =>
  Object.entries(localStorage).flatMap(([key, json]) => (key.startsWith(`live.${prefix}`) ? [JSON.parse(json)] : []));

/**
 * @param {string} key
 * @param {unknown} value an empty one is forgotten
 * @param {Storage} [storage]
 */
export function remember(key, value, storage = localStorage) {
  if (value) storage.setItem(`live.${key}`, JSON.stringify(value));
  else storage.removeItem(`live.${key}`);
}
