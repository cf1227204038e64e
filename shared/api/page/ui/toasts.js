// Toasts: brief messages at the edge of the screen, which screen readers announce.
import { Cell, useCell } from "../core/cell.js";
import { html } from "../core/view.js";

const SHOWN_MS = 6000;
const MAX_SHOWN = 3;

const toasts = new Cell(/** @type {{text: string}[]} */ ([]));

/** @param {string} text */
export function toast(text) {
  const note = { text };
  toasts.set([...toasts.value, note].slice(-MAX_SHOWN));
  setTimeout(() => toasts.set(toasts.value.filter((other) => other !== note)), SHOWN_MS);
}

export const Toasts = () =>
  html`<div class="toasts" role="status">${useCell(toasts).map((note) => html`<p key=${note}>${note.text}</p>`)}</div>`;
