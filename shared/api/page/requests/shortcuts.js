// ⌘⏎ or Ctrl-Enter allows, and ⌘⌫ or Ctrl-Backspace denies. In a text field, these keys are the field's.
import { html } from "../core/view.js";

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl ";

/** @param {{of: "allow" | "deny"}} props */
export const Keys = ({ of }) => html`<kbd aria-hidden="true">${MODIFIER}${of === "allow" ? "⏎" : "⌫"}</kbd>`;

/**
 * @param {() => void} allow
 * @param {() => void} deny
 */
export const shortcuts = (allow, deny) => (/** @type {KeyboardEvent} */ event) => {
  const act = { Enter: allow, Backspace: deny }[event.key];
  if (!act || !(event.metaKey || event.ctrlKey) || event.repeat) return;
  if (event.target instanceof Element && event.target.matches(":read-write")) return;
  event.preventDefault();
  act();
};
