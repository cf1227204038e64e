import { Cell } from "../core/cell.js";

const query = matchMedia("(min-width: 1000px)");

/** Whether the screen has room for the sidebar, and for a diff side by side. */
export const wide = new Cell(query.matches);
query.addEventListener("change", () => wide.set(query.matches));
