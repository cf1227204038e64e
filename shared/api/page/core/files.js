// The bytes of attachments that are not sent yet. They are too large for `localStorage`, so they go in IndexedDB.
import { randomId } from "../text/format.js";
import { KEPT_MS } from "./drafts.js";

const STORE = "files";

/** This tab's own files, which it has even where IndexedDB fails. @type {Map<string, Blob>} */
const held = new Map();
/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

function open() {
  const request = indexedDB.open("live");
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  return outcome(request);
}

/**
 * Gives `undefined` if the browser's storage is off or full.
 * @param {(store: IDBObjectStore) => IDBRequest} ask
 */
async function inStore(ask) {
  try {
    return await outcome(ask((await (database ??= open())).transaction(STORE, "readwrite").objectStore(STORE)));
  } catch {
    // Safari closes the connection of a page in the background.
    database = undefined;
  }
}

/**
 * Keeps a file, and gives its id.
 * @param {Blob} file
 */
export function keepFile(file) {
  // An id starts with its time, so the files of forgotten drafts are one range.
  const id = `${Date.now()}-${randomId()}`;
  held.set(id, file);
  inStore((store) => store.delete(IDBKeyRange.upperBound(String(Date.now() - KEPT_MS))));
  // Safari's private windows store bytes, but no `Blob`.
  file.arrayBuffer().then(
    (bytes) => held.has(id) && inStore((store) => store.put(bytes, id)),
    () => held.delete(id),
  );
  return id;
}

/** @param {string} id */
export async function keptFile(id) {
  const bytes = held.get(id) ?? (await inStore((store) => store.get(id)));
  return bytes ? new Blob([bytes]) : undefined;
}

/** @param {string} id */
export function dropFile(id) {
  held.delete(id);
  inStore((store) => store.delete(id));
}
