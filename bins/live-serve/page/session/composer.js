// The message box.
import { api, explain } from "../core/api.js";
import { isOwner, me } from "../core/identity.js";
import { recall, remember } from "../core/storage.js";
import { html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { agentName, baseName } from "../text/format.js";
import { typed } from "../ui/fields.js";
import { IconButton, icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { attempt, problem, toast, useAttempt } from "../ui/toasts.js";
import { send } from "./outbox.js";
/** @import { Session } from "../types.js" */

const ModelPicker = lazy(() => import("./models.js").then((module) => module.ModelPicker));

const MAX_MESSAGE_BYTES = 256 * 1024;
const UPLOAD_PATIENCE_MS = 300_000;
/** A touch keyboard has no Shift-Enter, so there Enter starts a new line. */
const TOUCH = matchMedia("(pointer: coarse)");
/** Safari marks the Enter that ends a composition, as of Japanese, by this alone. */
const INPUT_METHOD_KEY = 229;

/** @typedef {{text: string, paths: string[]}} Draft */

/** @param {string} id */
function useDraft(id) {
  const key = `draft.${id}`;
  const draft = useRef(/** @type {Draft} */ ({ text: "", paths: [] }));
  const [, redraw] = useState(() => Object.assign(draft.current, recall(key)));
  /** @param {Partial<Draft>} change */
  function update(change) {
    draft.current = { ...draft.current, ...change };
    redraw(draft.current);
    const { text, paths } = draft.current;
    // One huge paste would fill the browser's storage, which unsent messages need.
    if (text.length <= MAX_MESSAGE_BYTES) remember(key, (text || paths.length > 0) && draft.current);
  }
  return { draft, update };
}

/** @param {{session: Session}} props */
function Box({ session }) {
  const base = `/sessions/${session.id}`;
  const { draft, update } = useDraft(session.id);
  const { text, paths } = draft.current;
  const [picking, setPicking] = useState(false);
  const [uploads, setUploads] = useState(0);
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const chooser = useRef(/** @type {HTMLInputElement | null} */ (null));
  useLayoutEffect(() => {
    field.current?.style.removeProperty("height");
    field.current?.style.setProperty("height", `${field.current.scrollHeight}px`);
  }, [text]);

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const message = [draft.current.text.trim(), ...paths.map((path) => `Attached: ${path}`)].filter(Boolean).join("\n");
    if (!message || uploads > 0) return;
    if (new Blob([message]).size > MAX_MESSAGE_BYTES)
      return toast("A message holds at most 256 KiB. Attach it as a file.");
    const model = isOwner() && message.match(/^\/model(?: +(\S.*))?$/);
    if (!model) send(session.id, message);
    else if (model[1]) attempt(api("POST", `${base}/model`, { name: model[1] }), `Switching to ${model[1]}`);
    else setPicking(true);
    update({ text: "", paths: [] });
  }

  /** @param {FileList | null | undefined} files */
  async function attach(files) {
    for (const file of [...(files ?? [])]) {
      setUploads((count) => count + 1);
      const address = `${base}/attachments?name=${encodeURIComponent(file.name)}`;
      await api("POST", address, file, { patience: UPLOAD_PATIENCE_MS }).then(
        ({ path }) => update({ paths: [...draft.current.paths, path] }),
        (error) => toast(`${file.name} was not attached. ${explain(error)}`),
      );
      setUploads((count) => count - 1);
    }
  }

  /** @param {Event & {clipboardData?: DataTransfer, dataTransfer?: DataTransfer}} event a paste or a drop */
  function takeFiles(event) {
    const { files, types = [] } = event.clipboardData ?? event.dataTransfer ?? {};
    // Text from a spreadsheet or a word processor comes with a picture of itself.
    const isText = types.includes("text/plain") && types.includes("text/html");
    if (!files?.length || isText || !isOwner()) return;
    event.preventDefault();
    attach(files);
  }

  /** @param {{currentTarget: HTMLInputElement}} event */
  function takeChosen({ currentTarget: input }) {
    attach(input.files);
    // So that the same file can be chosen again.
    input.value = "";
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const composing = event.isComposing || event.keyCode === INPUT_METHOD_KEY;
    if (event.key === "Enter" && !event.shiftKey && !composing && !TOUCH.matches) submit(event);
  }

  const attachments = paths.map(
    (path) => html`<span class="attachment">
      <span class="one-line">${baseName(path)}</span>
      <${IconButton} name="x" label=${`Remove ${baseName(path)}`} onClick=${() => update({ paths: paths.filter((other) => other !== path) })} />
    </span>`,
  );
  const busy = session.state === "working" || session.state === "blocked";
  const choosingModel = isOwner() && text.length > 0 && "/model".startsWith(text);
  /** @param {Event} event */
  function pickModel(event) {
    update({ text: "/model" });
    submit(event);
  }
  return html`<form class="composer" onSubmit=${submit} onPaste=${takeFiles} onDrop=${takeFiles}>
      ${choosingModel && html`<button type="button" class="quiet small suggestion" onClick=${pickModel}><code>/model</code> Switch model</button>`}
      ${(paths.length > 0 || uploads > 0) && html`<div class="attachments">${attachments}${uploads > 0 && html`<small role="status">Uploading…</small>`}</div>`}
      <input ref=${chooser} type="file" multiple hidden onChange=${takeChosen} />
      ${isOwner() && html`<${IconButton} name="paperclip" label="Attach a file" onClick=${() => chooser.current?.click()} />`}
      <textarea ref=${field} rows="1" aria-label="Message" placeholder=${`Message ${agentName(session.agent)}`} value=${text}
        onInput=${typed((value) => update({ text: value }))} onKeyDown=${onKeyDown} />
      ${busy && isOwner() && html`<${IconButton} class="icon-button stop" name="square" label="Stop" onClick=${() => attempt(api("POST", `${base}/interrupt`))} />`}
      <${IconButton} class="icon-button send" type="submit" name="arrow-up" label="Send" disabled=${uploads > 0 || !(text.trim() || paths.length)} />
    </form>
    ${picking && html`<${ModelPicker} session=${session} onClose=${() => setPicking(false)} />`}`;
}

/** @param {{session: Session}} props */
function Ended({ session }) {
  const { busy, error, run } = useAttempt();
  const resume = () => run(async () => (await import("../inbox/start-form.js")).start(`/sessions/${session.id}/resume`));
  return html`${problem(error)}
    <div class="composer closed">
      <p>This session has ended.</p>
      ${me.value?.can_start && session.resumable && html`<button type="button" aria-disabled=${busy} onClick=${resume}>${icon("play")}Resume</button>`}
    </div>`;
}

/** @param {{session: Session}} props */
export function Composer({ session }) {
  if (session.state === "ended") return html`<${Ended} session=${session} />`;
  if (me.value?.role === "viewer")
    return html`<div class="composer closed"><p>You are watching as ${me.value.name}.</p></div>`;
  return html`<${Box} session=${session} />`;
}
