// Typing into a session's terminal.
import { api, explain, isRefusal } from "../core/api.js";
import { html, useRef, useState } from "../core/view.js";
import { icon } from "../ui/icon.js";
import { SteadyButton } from "../ui/steady.js";
import { toast } from "../ui/toasts.js";
import { bytesOf, isInputMethodKey, namedKey, pasted, withControl } from "./keys.js";
/** @import { Screen } from "../types.js" */

/**
 * Sends keys in order, and never twice. If a request fails, its keys and those queued after it are dropped.
 * @param {string} id
 */
function useKeyboard(id) {
  const line = useRef({ waiting: "", busy: false }).current;
  return async (/** @type {string} */ keys) => {
    line.waiting += keys;
    if (line.busy) return;
    line.busy = true;
    while (line.waiting) {
      const text = line.waiting;
      line.waiting = "";
      await api("POST", `/sessions/${id}/keys`, { text }, { key: null }).catch((error) => {
        line.waiting = "";
        toast(`${isRefusal(error) ? "Not typed" : "Your last keys may be lost"}. ${explain(error)}`);
      });
    }
    line.busy = false;
  };
}

/** @param {{id: string, screen: Screen, field: {current: HTMLTextAreaElement | null}}} props */
export function Keyboard({ id, screen, field }) {
  const type = useKeyboard(id);
  const [control, setControl] = useState(false);
  /** The start of the word being composed, where a key has made it go out early. */
  const early = useRef("");
  /** What the field holds, and the terminal has not got. */
  function takeText() {
    const [text, sent] = [field.current?.value ?? "", early.current];
    early.current = text;
    // A keyboard that corrects a word after it has gone out comes too late.
    return (text.startsWith(sent) ? text.slice(sent.length) : "").replaceAll("\n", "\r");
  }
  /**
   * Android's keyboard sends Enter before it commits the word, so each key takes that word with it. The field keeps
   * the word until the commit, which would otherwise insert it again.
   * @param {string} bytes
   */
  const press = (bytes) => type(takeText() + bytes);
  /** @param {{currentTarget: HTMLTextAreaElement, isComposing?: boolean}} event */
  function onInput({ currentTarget: input, isComposing }) {
    // The keyboard's Backspace shortens its word, though that has gone out already.
    if (isComposing && early.current.startsWith(input.value)) {
      const erased = [...early.current.slice(input.value.length)];
      type(erased.map(() => namedKey("Backspace", screen)).join(""));
      early.current = input.value;
    }
    if (isComposing && !control && !input.value.includes("\n")) return;
    const text = takeText();
    type(control ? withControl(text) : text);
    if (!isComposing) input.value = early.current = "";
    setControl(false);
  }
  /** A phone's keyboard may send no key code for Backspace. @param {InputEvent} event */
  function onBeforeInput({ inputType }) {
    if (inputType === "deleteContentBackward" && !field.current?.value) type(namedKey("Backspace", screen) ?? "");
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const editsWord = event.key === "Backspace" && (field.current?.value.length ?? 0) > early.current.length;
    const bytes = !isInputMethodKey(event) && !editsWord && bytesOf(event, screen);
    if (!bytes) return;
    event.preventDefault();
    press(bytes);
  }
  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    event.preventDefault();
    press(pasted(event.clipboardData?.getData("text") ?? "", screen));
  }
  /** @type {(name: string, face: unknown, label?: string) => unknown} */
  const key = (name, face, label) =>
    html`<${SteadyButton} aria-label=${label} onClick=${() => press(namedKey(name, screen) ?? "")}>${face}<//>`;
  const arrows = ["Left", "Down", "Up", "Right"].map((way) =>
    key(`Arrow${way}`, icon(`arrow-${way.toLowerCase()}`), way),
  );
  function holdControl() {
    setControl(!control);
    field.current?.focus();
  }
  // A press on a key must not take the focus, or a phone would put its keyboard away.
  return html`<div class="keyboard column">
    <div class="keys" role="group" aria-label="Keys" onMouseDown=${(/** @type {Event} */ event) => event.preventDefault()}>
      ${key("Escape", "Esc")}${key("Tab", "Tab")}
      <button type="button" aria-pressed=${control} onClick=${holdControl}>Ctrl</button>
      ${arrows}${key("Enter", "⏎", "Enter")}
    </div>
    <textarea ref=${field} rows="1" aria-label="Type into the terminal. Shift-Tab leaves it." placeholder="Type into the terminal"
      autocapitalize="off" autocorrect="off" enterkeyhint="enter" autocomplete="off" spellcheck=${false}
      onBeforeInput=${onBeforeInput} onInput=${onInput} oncompositionend=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste} />
  </div>`;
}
