import { h, html } from "../core/view.js";
import icons from "../vendor/lucide.js";

/** @param {string} name */
export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    ${icons[name]?.map(([tag, attributes]) => h(tag, attributes))}
  </svg>`;

/** @param {{name: string, label: string, href?: string, tag?: unknown}} props the rest go to the button or link */
export const IconButton = ({ name, label, tag = "button", ...rest }) =>
  h(
    rest.href ? "a" : tag,
    { class: "icon-button", type: rest.href ? undefined : "button", "aria-label": label, title: label, ...rest },
    icon(name),
  );
