// What an edit would destroy. `render/edit.rs` uses the same words in a terminal.
import { html } from "../core/view.js";
import { plural, within } from "../text/format.js";
import { countChanges } from "../text/patch.js";
import { visible } from "../text/visible.js";
/** @import { Action, FileEdit } from "../types.js" */

/** @type {(file: FileEdit, cwd: string) => string} */
function loss({ path, effect, moved_from, lost_bytes, diff = "" }, cwd) {
  const verb = effect === "delete" ? "Deletes" : moved_from ? `Moves ${within(moved_from, cwd)} over` : "Overwrites";
  const { removed } = countChanges(diff);
  let lost = removed > 0 ? `: ${plural(removed, "line")} lost` : "";
  if (lost_bytes !== undefined) lost = `: ${plural(lost_bytes, "byte")} lost, which cannot be shown`;
  return `${verb} ${within(path, cwd)}${lost}`;
}

/** @param {{action: Action, cwd: string, limit?: number}} props */
export function Losses({ action, cwd, limit = Infinity }) {
  const files = action.type === "edit" ? action.files.filter(({ effect }) => effect && effect !== "create") : [];
  if (files.length === 0) return null;
  return html`<ul class="losses" aria-label="What is lost">
    ${files.slice(0, limit).map((file) => html`<li>${visible(loss(file, cwd))}</li>`)}
    ${files.length > limit && html`<li>And ${plural(files.length - limit, "more file")}</li>`}
  </ul>`;
}
