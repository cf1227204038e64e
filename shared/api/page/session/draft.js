// The message that is being written, with its attachments. It survives a reload.
import { api, explain } from "../core/api.js";
import { recall, remember } from "../core/storage.js";
import { useEffect, useRef, useState } from "../core/view.js";
import { toast } from "../ui/toasts.js";

export const MAX_MESSAGE_BYTES = 256 * 1024;
const MAX_FILE_MIB = 25;
const UPLOAD_TIMEOUT_MS = 300_000;

/** @typedef {{text: string, paths: string[]}} Draft */

/**
 * @param {string} session
 * @param {File} file
 */
async function upload(session, file) {
  // Check the size here: a browser that is still uploading never reads the server's refusal.
  if (file.size > MAX_FILE_MIB << 20) throw new Error(`A file holds at most ${MAX_FILE_MIB} MiB.`);
  const address = `/sessions/${session}/attachments?name=${encodeURIComponent(file.name)}`;
  return api("POST", address, file, { timeout: UPLOAD_TIMEOUT_MS });
}

/** @type {(session: string) => Draft} */
const stored = (session) => recall(`draft.${session}`) ?? { text: "", paths: [] };
/** The message box on screen, by session. @type {Map<string, (added: string) => void>} */
const boxes = new Map();
/** @type {(text: string, added: string) => string} */
const joined = (text, added) => (text ? `${text}\n${added}` : added);

/** @type {(session: string, added: string) => void} */
export function addToDraft(session, added) {
  const [box, draft] = [boxes.get(session), stored(session)];
  if (box) box(added);
  else remember(`draft.${session}`, { ...draft, text: joined(draft.text, added) });
}

/** @param {string} session */
export function useDraft(session) {
  const key = `draft.${session}`;
  const [draft, setDraft] = useState(() => stored(session));
  /** `draft` can be stale: an upload ends many renders later, and two keys can come between renders. */
  const latest = useRef(draft);
  const [uploads, setUploads] = useState(0);

  /** @param {Partial<Draft>} change */
  function update(change) {
    const { text, paths } = (latest.current = { ...latest.current, ...change });
    setDraft(latest.current);
    // One huge paste would fill the browser's storage, which unsent messages need.
    if (text.length <= MAX_MESSAGE_BYTES) remember(key, (text || paths.length > 0) && latest.current);
  }

  useEffect(() => {
    boxes.set(session, (added) => update({ text: joined(latest.current.text, added) }));
    return () => void boxes.delete(session);
  }, [session]);

  /** @param {FileList | null} files */
  async function attach(files) {
    for (const file of [...(files ?? [])]) {
      setUploads((count) => count + 1);
      await upload(session, file).then(
        ({ path }) => update({ paths: [...latest.current.paths, path] }),
        (error) => toast(`${file.name} was not attached. ${explain(error)}`),
      );
      setUploads((count) => count - 1);
    }
  }

  function asMessage() {
    const { text, paths } = latest.current;
    return [text.trim(), ...paths.map((path) => `Attached: ${path}`)].filter(Boolean).join("\n");
  }

  return { ...draft, uploading: uploads > 0, update, attach, asMessage };
}
