// Messages that the server does not have yet. Each keeps its id, so a retry is stored once.
import { api, explain, isRefusal } from "../core/api.js";
import { Cell } from "../core/cell.js";
import { keepFresh } from "../core/fresh.js";
import { isOwner, me } from "../core/identity.js";
import { markChanged } from "../core/updates.js";
import { recall, recallAll, remember } from "../core/storage.js";
import { randomId } from "../text/format.js";
import { forget, upload, withAttached } from "./uploads.js";
/** @import { Attachment } from "./uploads.js" */

/**
 * `text` is what the timeline shows. With `attachments`, the agent gets `typed` and their paths instead.
 * @typedef {{id: string, session: string, text: string, place: number, refusal?: string, typed?: string,
 *   attachments?: Attachment[]}} Unsent
 */

export const outbox = new Cell(/** @type {Unsent[]} */ ([]));

/**
 * Each message has a key of its own, since tabs that rewrote one list would lose each other's messages.
 * A guest's message must not go out from the owner's tab, in the owner's name.
 */
const key = (id = "") => `outbox.${isOwner() ? "owner" : me.value?.id}.${id}`;

/** @returns {Unsent[]} */
function reload() {
  outbox.set(recallAll(key()).sort((a, b) => a.place - b.place));
  return outbox.value;
}

/** @param {string} id */
export function discard(id) {
  recall(key(id))?.attachments?.forEach(forget);
  remember(key(id), null);
  reload();
}

/**
 * @param {string} session
 * @param {string} typed
 * @param {Attachment[]} [attachments]
 */
export function send(session, typed, attachments = []) {
  const id = randomId();
  const text = withAttached(typed, attachments.map(({ name }) => name));
  const files = attachments.length > 0 && { typed, attachments };
  remember(key(id), { id, session, text, ...files, place: (reload().at(-1)?.place ?? 0) + 1 });
  reload();
  markChanged();
}

/** Version 0.1.0 of the page stored one list. */
function migrate() {
  const list = key().slice(0, -1);
  /** @type {Unsent[]} */
  const messages = recall(list) ?? [];
  messages.forEach((message, index) => remember(key(message.id), { ...message, place: index - messages.length }));
  remember(list, null);
}

export const watchOutbox = () =>
  keepFresh(async () => {
    migrate();
    const next = () => reload().find((message) => !message.refusal);
    for (let message = next(); message; message = next()) {
      const { id, session, typed = message.text, attachments = [] } = message;
      try {
        const text = withAttached(typed, await Promise.all(attachments.map((file) => upload(session, file))));
        await api("POST", `/sessions/${session}/messages`, { id, text }, { key: null });
        discard(id);
      } catch (error) {
        // A device that is signed out sends it once it is signed in again.
        if (!isRefusal(error) || !me.value) throw error;
        // Another tab may have sent it meanwhile.
        if (recall(key(id))) remember(key(id), { ...message, refusal: explain(error) });
      }
    }
  });
