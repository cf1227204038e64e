// What a tool call would do, in full.
import { html, useMemo } from "../core/view.js";
import { Code } from "../text/code.js";
import { Diff } from "../text/diff.js";
import { within } from "../text/format.js";
import { unpadded } from "../text/padding.js";
import { languageOf } from "../text/syntax.js";
import { visible } from "../text/visible.js";
import { marked } from "./parts.js";
/** @import { Action, FileEdit, OpenPart } from "../types.js" */

const EFFECTS = { create: "New file", overwrite: "Overwritten", delete: "Deleted" };

/** @param {{label: string, text: string, parts?: OpenPart[]}} props */
const Unpadded = ({ label, text, parts }) =>
  useMemo(() => html`<${Code} label=${label} text=${text} shown=${marked(text, parts, unpadded)} />`, [label, text]);

/** @param {{input: unknown}} props */
export const Input = ({ input }) =>
  html`<${Unpadded} label="Input" text=${typeof input === "string" ? input : JSON.stringify(input, null, 2)} />`;

/** @param {FileEdit} file */
const hasChanges = ({ diff }) => /^(?!--- |\+\+\+ )./m.test(diff ?? "");

/** @param {{file: FileEdit, cwd: string}} props */
function File({ file, cwd }) {
  const { path, diff, content, effect, moved_from } = file;
  const name = [moved_from, path].flatMap((place) => (place ? [within(place, cwd)] : [])).join(" → ");
  const what = effect === "create" && moved_from ? "Moved" : effect && EFFECTS[effect];
  const label = [what && html`<span class=${effect === "create" ? "chip" : "chip danger"}>${what}</span> `, visible(name)];
  if (hasChanges(file)) return html`<${Diff} label=${label} path=${path} diff=${diff} />`;
  if (content !== undefined) return html`<${Code} label=${label} text=${content} language=${languageOf(path)} />`;
  const unchanged = !moved_from && effect !== "delete" && " (no change)";
  return html`<div class="block"><div class="block-head"><span class="block-label">${label}${unchanged}</span></div></div>`;
}

/** @param {{action?: Action, input: unknown, cwd: string, parts?: OpenPart[]}} props */
export function Subject({ action, input, cwd, parts }) {
  if (action?.type === "command") return html`<${Unpadded} label="Command" text=${action.command} parts=${parts} />`;
  const all = action?.type === "edit" ? action.files : [];
  // A move is shown with its target, so its source appears only if its text changes too.
  const files = all.filter((file) => hasChanges(file) || !all.some(({ moved_from }) => moved_from === file.path));
  if (files.length === 0 || files.some((file) => (file.diff ?? file.content ?? file.effect) === undefined)) {
    return html`<${Input} input=${input} />`;
  }
  return files.map((file) => html`<${File} file=${file} cwd=${cwd} />`);
}
