// What a turn changed, at its end.
import { openUndo } from "../changes/sheets.js";
import { html } from "../core/view.js";
import { may } from "../hub/rights.js";
import { plural } from "../text/format.js";
import { icon } from "../ui/icon.js";
/** @import { Turn, Turns } from "../types.js" */

/** @param {{session: string, turn: Turn, undo: Turns["undo"] | undefined}} props */
export function TurnChanges({ session, turn: { turn, files, undone }, undo }) {
  const redo = undone && undo?.turn === turn && { undo: undo.id };
  return html`<div class="turn-changes">
    <a href=${`/s/${session}#changes/${turn}`}>${icon("file-diff")}Turn ${turn} ${undone ? "was undone" : `changed ${plural(files ?? 0, "file")}`}</a>
    ${may("all") && !undone && html`<button type="button" class="quiet small" aria-label=${`Undo turn ${turn}`} onClick=${() => openUndo({ turn })}>${icon("undo-2")}Undo</button>`}
    ${may("all") && redo && html`<button type="button" class="quiet small" onClick=${() => openUndo(redo)}>${icon("redo-2")}Redo</button>`}
  </div>`;
}
