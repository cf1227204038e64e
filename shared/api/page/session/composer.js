// The message box.
import { api } from "../core/api.js";
import { html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { may, obstacle } from "../hub/rights.js";
import { agentName } from "../text/format.js";
import { attempt } from "../ui/attempt.js";
import { typed } from "../ui/fields.js";
import { IconButton } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { SteadyButton } from "../ui/steady.js";
import { toast } from "../ui/toasts.js";
import { Attachments } from "./attachments.js";
import { looksLikeCommand, runCommand } from "./commands.js";
import { MAX_MESSAGE_BYTES, useMessageDraft } from "./draft.js";
import { Ended } from "./ended.js";
import { send } from "./outbox.js";
/** @import { Session } from "../types.js" */

const ModelPicker = lazy(() => import("./models.js").then((module) => module.ModelPicker));
const Suggestions = lazy(() => import("./suggestions.js").then((module) => module.Suggestions));

/** A command at the very start, or a file's name anywhere. */
const COMPLETABLE = /^\/[^\s/]*$|(?<!\S)@\S*$/;
/** A touch keyboard has no Shift-Enter, so there Enter starts a new line. */
const TOUCH = matchMedia("(pointer: coarse)");
/** In Safari, only this key code marks the Enter that ends an IME composition. */
const INPUT_METHOD_KEY = 229;

/** @param {{session: Session}} props */
function MessageBox({ session }) {
  const base = `/sessions/${session.id}`;
  const { text, attachments, latest, update, attach, detach, clear } = useMessageDraft(session.id);
  const [picking, setPicking] = useState(false);
  const [cursor, setCursor] = useState(0);
  const [ordering, setOrdering] = useState(false);
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const chooser = useRef(/** @type {HTMLInputElement | null} */ (null));
  useLayoutEffect(() => {
    field.current?.style.removeProperty("height");
    field.current?.style.setProperty("height", `${field.current.scrollHeight}px`);
  }, [text]);

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const [message, files] = [latest().text.trim(), latest().attachments];
    if (!message && files.length === 0) return;
    if (new Blob([message]).size > MAX_MESSAGE_BYTES)
      return toast("A message holds at most 256 KiB. Attach it as a file.");
    if (may("all") && files.length === 0 && looksLikeCommand(message)) return command(message);
    send(session.id, message, files);
    clear();
  }

  /** The line stays in the box until it has been taken. @param {string} line */
  function command(line) {
    if (ordering) return;
    setOrdering(true);
    const run = async () => {
      if (!(await runCommand(session, line, () => setPicking(true)))) send(session.id, line);
      if (latest().text.trim() === line) update({ text: "" });
    };
    attempt(run().finally(() => setOrdering(false)));
  }

  /** @param {Event & {clipboardData?: DataTransfer, dataTransfer?: DataTransfer}} event a paste or a drop */
  function takeFiles(event) {
    const { files, types = [] } = event.clipboardData ?? event.dataTransfer ?? {};
    // Text from a spreadsheet or a word processor comes with a picture of itself.
    const isText = types.includes("text/plain") && types.includes("text/html");
    if (!files?.length || isText || !may("answer")) return;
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

  const busy = session.state === "working" || session.state === "blocked";
  const word = may("all") && cursor <= text.length && text.slice(0, cursor).match(COMPLETABLE)?.[0];
  const followCursor = () => setCursor(field.current?.selectionEnd ?? 0);
  /** @param {string} completed */
  function complete(completed) {
    field.current?.setRangeText(completed, cursor - (word || "").length, cursor, "end");
    field.current?.focus();
    update({ text: field.current?.value });
    followCursor();
  }
  return html`<form class="composer" onSubmit=${submit} onInput=${followCursor} onKeyUp=${followCursor} onPaste=${takeFiles} onDrop=${takeFiles}>
      ${word && html`<${Suggestions} session=${session} word=${word} field=${field.current} onPick=${complete} />`}
      <${Attachments} session=${session.id} attachments=${attachments} uploads onRemove=${detach} />
      <input ref=${chooser} type="file" multiple hidden onChange=${takeChosen} />
      ${may("answer") && html`<${IconButton} name="paperclip" label="Attach a file" onClick=${() => chooser.current?.click()} />`}
      <textarea ref=${field} rows="1" aria-label="Message" placeholder=${`Message ${agentName(session.agent)}`} value=${text}
        onInput=${typed((value) => update({ text: value }))} onKeyDown=${onKeyDown} onClick=${followCursor} />
      ${busy && may("answer") && html`<${IconButton} tag=${SteadyButton} class="icon-button stop" name="square" label="Stop" onClick=${() => attempt(api("POST", `${base}/interrupt`, undefined, { key: null }))} />`}
      <${IconButton} tag=${SteadyButton} class="icon-button send" type="submit" name="arrow-up" label="Send" disabled=${ordering || (!text.trim() && attachments.length === 0)} />
    </form>
    ${picking && html`<${ModelPicker} session=${session} onClose=${() => setPicking(false)} />`}`;
}

/** @param {{session: Session}} props */
export function Composer({ session }) {
  if (session.state === "ended") return html`<${Ended} session=${session} />`;
  const reason = obstacle(session);
  if (reason) return html`<div class="composer closed"><p>${reason}</p></div>`;
  return html`<${MessageBox} session=${session} />`;
}
