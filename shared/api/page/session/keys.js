// Keys, as the bytes that a terminal sends for them.

/** @import { Screen } from "../types.js" */

/** @type {Record<string, string>} */
const KEYS = {
  Enter: "\r",
  Backspace: "\x7f",
  Tab: "\t",
  Escape: "\x1b",
  ArrowUp: "\x1b[A",
  ArrowDown: "\x1b[B",
  ArrowRight: "\x1b[C",
  ArrowLeft: "\x1b[D",
  Home: "\x1b[H",
  End: "\x1b[F",
  Delete: "\x1b[3~",
  PageUp: "\x1b[5~",
  PageDown: "\x1b[6~",
};

/**
 * @param {string} name
 * @param {Screen} screen a program such as `less` asks for its arrows in another form
 */
export const namedKey = (name, screen) =>
  screen.application_cursor && /^(Arrow|Home|End)/.test(name) ? KEYS[name]?.replace("[", "O") : KEYS[name];

/**
 * Pasted text, marked as such where the program asks for that, so that its lines do not run one by one.
 * @param {string} text
 * @param {Screen} screen
 */
export function pasted(text, screen) {
  const keys = text.replaceAll("\x1b", "").replace(/\r?\n/g, "\r");
  return screen.bracketed_paste ? `\x1b[200~${keys}\x1b[201~` : keys;
}

/** @param {string} text */
export const withControl = (text) => text.replace(/^[a-z@-_ ]/, (key) => String.fromCharCode(key.charCodeAt(0) & 0x1f));

/**
 * Whether an input method has taken the key, as it takes the Enter that chooses a Japanese word. `isComposing`
 * cannot tell: Safari clears it before that Enter, and Android sets it on an Enter that ends the line.
 * @param {KeyboardEvent} event
 */
export const isInputMethodKey = ({ keyCode }) => keyCode === 229;

/**
 * What a key press sends, unless it is plain text or is left to the browser.
 * @param {KeyboardEvent} event
 * @param {Screen} screen
 */
export function bytesOf({ key, ctrlKey, altKey, metaKey, shiftKey }, screen) {
  // Shift-Tab is the keyboard's way out of the terminal, and Ctrl-V pastes.
  if (metaKey || (shiftKey && key === "Tab") || (ctrlKey && key.toLowerCase() === "v")) return undefined;
  return ctrlKey && !altKey && key.length === 1 ? withControl(key) : namedKey(key, screen);
}
