// Terminal lines, with their colours.
import { html } from "../core/view.js";
/** @import { Line } from "../types.js" */

/** @type {Record<number, Record<string, string>>} */
const ATTRIBUTES = {
  1: { fontWeight: "700" },
  2: { opacity: "0.75" },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  9: { textDecoration: "line-through" },
};

/** @param {number} index one of a terminal's 256 colours */
function palette(index) {
  if (index < 16) return `var(--ansi-${index})`;
  if (index >= 232) return `rgb(${Array(3).fill(8 + (index - 232) * 10)})`;
  const steps = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6);
  return `rgb(${steps.map((step) => (step ? 55 + step * 40 : 0))})`;
}

/** @param {string} sgr parameters such as `1;31` */
function style(sgr) {
  const codes = sgr.split(";").map(Number);
  const extended = () => (codes.shift() === 5 ? palette(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3)})`);
  /** @type {Record<string, string>} */
  const css = {};
  let inverse = false;
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const [group, index] = [Math.floor(code / 10), code % 10];
    const part = { 3: "color", 9: "color", 4: "background", 10: "background" }[group];
    if (part && index <= 8) css[part] = index === 8 ? extended() : palette(index + (group > 4 ? 8 : 0));
    else if (code === 7) inverse = true;
    else Object.assign(css, ATTRIBUTES[code]);
  }
  if (!inverse) return css;
  return { ...css, color: css.background ?? "var(--terminal)", background: css.color ?? "var(--terminal-text)" };
}

/** @param {Line} line */
export function styled({ text, spans = [] }) {
  if (spans.length === 0) return text;
  const characters = [...text];
  /** @type {(start: number, end?: number) => string} */
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = spans.map(({ start, end, sgr }, index) => [
    slice(spans[index - 1]?.end ?? 0, start),
    html`<span style=${style(sgr)}>${slice(start, end)}</span>`,
  ]);
  return [pieces, slice(spans.at(-1)?.end ?? 0)];
}
