// The message that is being written, with its attachments.
import { dropDraft, readDraft, updateDraft, useDraft } from "../core/drafts.js";
import { keepFile } from "../core/files.js";
import { toast } from "../ui/toasts.js";
import { forget } from "./uploads.js";
/** @import { Attachment } from "./uploads.js" */

export const MAX_MESSAGE_BYTES = 256 * 1024;
const MAX_FILE_MIB = 25;

/** @type {{text: string, attachments: Attachment[]}} */
const BLANK = { text: "", attachments: [] };

/** @type {(session: string, added: string) => void} */
export function addToDraft(session, added) {
  const { text } = readDraft(session, BLANK);
  // Another tab may have added it a moment ago.
  if (!text.endsWith(added)) updateDraft(session, { text: text ? `${text}\n${added}` : added });
}

/** @param {string} session */
export function useMessageDraft(session) {
  const [draft, update] = useDraft(session, BLANK);
  /** `draft` can be stale, since two keys can come between renders. */
  const latest = () => readDraft(session, BLANK);

  /** @param {FileList | null} files */
  function attach(files) {
    for (const file of files ?? []) {
      // Check the size here: a browser that is still uploading never reads the server's refusal.
      if (file.size > MAX_FILE_MIB << 20) toast(`${file.name} was not attached. A file holds at most ${MAX_FILE_MIB} MiB.`);
      else update({ attachments: [...latest().attachments, { id: keepFile(file), name: file.name }] });
    }
  }

  /** @param {Attachment} attachment */
  function detach(attachment) {
    update({ attachments: latest().attachments.filter(({ id }) => id !== attachment.id) });
    forget(attachment);
  }

  /** Empties the box. The attachments' files stay, for the outbox. */
  const clear = () => dropDraft(session);

  return { ...draft, latest, update, attach, detach, clear };
}
