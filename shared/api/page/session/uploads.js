// Attachments. Each stays in this browser until its message is sent, so none needs a connection to be attached.
import { ApiError, api } from "../core/api.js";
import { dropDraft, readDraft, updateDraft } from "../core/drafts.js";
import { dropFile, keptFile } from "../core/files.js";

const UPLOAD_TIMEOUT_MS = 300_000;

/** @typedef {{id: string, name: string}} Attachment */

/** The draft that holds an attachment's `path` on the server, once it has one. */
export const uploadOf = (/** @type {Attachment} */ { id }) => `upload.${id}`;

/** @type {Map<string, Promise<string>>} */
const running = new Map();

/** @type {(session: string, attachment: Attachment) => Promise<string>} */
async function transfer(session, attachment) {
  const { id, name } = attachment;
  const file = await keptFile(id);
  if (!file) throw new ApiError(410, `This browser no longer has ${name}. Attach it again.`);
  const address = `/sessions/${session}/attachments?name=${encodeURIComponent(name)}`;
  const { path } = await api("POST", address, file, { timeout: UPLOAD_TIMEOUT_MS, key: id });
  updateDraft(uploadOf(attachment), { path });
  return path;
}

/**
 * Uploads an attachment, unless that is done or under way, and gives its path.
 * @type {(session: string, attachment: Attachment) => Promise<string>}
 */
export async function upload(session, attachment) {
  const known = readDraft(uploadOf(attachment), { path: "" }).path || running.get(attachment.id);
  if (known) return known;
  const started = transfer(session, attachment).finally(() => running.delete(attachment.id));
  running.set(attachment.id, started);
  return started;
}

/** @param {Attachment} attachment */
export function forget(attachment) {
  dropFile(attachment.id);
  dropDraft(uploadOf(attachment));
}

/** @type {(text: string, files: string[]) => string} */
export const withAttached = (text, files) => [text, ...files.map((file) => `Attached: ${file}`)].filter(Boolean).join("\n");
