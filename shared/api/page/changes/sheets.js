// The sheets that both the timeline and Changes open. They outlive the row that opened them.
import { Cell, useCell } from "../core/cell.js";
import { html, useEffect } from "../core/view.js";
import { lazy } from "../ui/lazy.js";
/** @import { Session, UndoChoice } from "../types.js" */

const FileViewer = lazy(() => import("./viewer.js").then((module) => module.FileViewer));
const Undo = lazy(() => import("./undo.js").then((module) => module.Undo));

const opened = new Cell(/** @type {{sheet: unknown, props: object} | null} */ (null));
const close = () => opened.set(null);

/**
 * @param {string} path absolute, or relative to the project's root
 * @param {number} [line]
 */
export const openFile = (path, line) => opened.set({ sheet: FileViewer, props: { path, line } });

/** @param {UndoChoice} choice */
export const openUndo = (choice) => opened.set({ sheet: Undo, props: { choice } });

/** @param {{session: Session}} props */
export function Sheets({ session }) {
  const shown = useCell(opened);
  useEffect(() => close, []);
  return shown && html`<${shown.sheet} ...${shown.props} session=${session} onClose=${close} />`;
}
