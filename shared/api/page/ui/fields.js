// Form controls.
import { html, useId } from "../core/view.js";
import { icon } from "./icon.js";
/** @import { Children } from "../types.js" */

/**
 * An input handler that passes on the control's text.
 * @param {(value: string) => void} set
 */
export const typed = (set) => (/** @type {{currentTarget: HTMLInputElement}} */ event) =>
  set(event.currentTarget.value);

/** @param {{label: string, tag?: string, onChange: (value: string) => void}} props the rest go to the control */
export function TextField({ label, tag = "input", onChange, ...control }) {
  const id = useId();
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${tag} id=${id} onInput=${typed(onChange)} ...${control} />
  </div>`;
}

/** @param {{label: string, value: string, options: [string, string][], onChange: (value: string) => void}} props */
export function Select({ label, value, options, onChange }) {
  const id = useId();
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <div class="select">
      <select id=${id} value=${value} onChange=${typed(onChange)}>
        ${options.map(([key, text]) => html`<option key=${key} value=${key}>${text}</option>`)}
      </select>
      ${icon("chevron-right")}
    </div>
  </div>`;
}

/** @param {{label: Children, hint?: Children}} props the rest go to the radio button or checkbox */
export const Choice = ({ label, hint, ...input }) =>
  html`<label class="choice">
    <input ...${input} />
    <span>${label}${hint && html`<small>${hint}</small>`}</span>
  </label>`;
