// All that a person has typed or chosen and not sent yet. A draft outlives its view and a reload, and tabs share it.
import { Cell, useCell } from "./cell.js";
import { isOwner, me } from "./identity.js";
import { keysFrom, recall, remember } from "./storage.js";

export const KEPT_MS = 30 * 24 * 3600 * 1000;
/** One huge paste would fill the browser's storage, which unsent messages need. */
const MAX_STORED_CHARS = 300_000;

/** Drafts that the storage could not take. They last as long as the tab. @type {Map<string, object>} */
const unstored = new Map();

/** Counts changes, here and in other tabs. */
export const draftChanges = new Cell(0);
const changed = () => draftChanges.set(draftChanges.value + 1);
addEventListener("storage", changed);

/** A guest's drafts are apart from the owner's, who may use the same browser. */
const key = (/** @type {string} */ name) => `draft.${isOwner() ? "" : `guest-${me.value?.id}.`}${name}`;

/**
 * @template T
 * @param {string} name
 * @param {T} blank gives the fields that the draft lacks
 * @returns {T}
 */
export const readDraft = (name, blank) => ({ ...blank, ...(unstored.get(key(name)) ?? recall(key(name))) });

/**
 * The drafts whose names start with `prefix`.
 * @param {string} prefix
 * @returns {any[]}
 */
export function draftsFrom(prefix) {
  const keys = new Set([...keysFrom(key(prefix)), ...[...unstored.keys()].filter((one) => one.startsWith(key(prefix)))]);
  return [...keys].flatMap((one) => unstored.get(one) ?? recall(one) ?? []);
}

/**
 * @param {string} name
 * @param {object} change the fields to set
 */
export function updateDraft(name, change) {
  const draft = { ...readDraft(name, {}), ...change, saved_at: Date.now() };
  unstored.set(key(name), draft);
  if (JSON.stringify(draft).length <= MAX_STORED_CHARS) {
    try {
      remember(key(name), draft);
      unstored.delete(key(name));
    } catch {
      // The storage is full.
    }
  }
  changed();
}

/** @param {string} name */
export function dropDraft(name) {
  unstored.delete(key(name));
  remember(key(name), null);
  changed();
}

/**
 * Gives the draft, a function that sets some of its fields, and one that drops it.
 * @template T
 * @param {string} name
 * @param {T} blank
 * @returns {[T, (change: Partial<T>) => void, () => void]}
 */
export function useDraft(name, blank) {
  useCell(draftChanges);
  return [readDraft(name, blank), (change) => updateDraft(name, change), () => dropDraft(name)];
}

for (const one of keysFrom("draft.")) if (recall(one)?.saved_at < Date.now() - KEPT_MS) remember(one, null);
