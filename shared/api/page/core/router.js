// The address bar. The server knows `/` and `/s/ID`; the views below them are named in the fragment.
//
// An open sheet has a history entry of its own, so Back closes it. A sheet that closes in another way leaves that
// entry behind, since `history.back()` would race with the next `go`. The spare entry is reused or skipped.
import { Cell } from "./cell.js";

const read = () => ({
  session: location.pathname.match(/^\/s\/([\w-]+)/)?.[1],
  view: location.hash.slice(1),
  query: new URLSearchParams(location.search),
});

export const route = new Cell(read());

/** What closes each open sheet, the topmost last. @type {(() => void)[]} */
let sheets = [];
/** The address of the current history entry, if that is a sheet's. */
const sheetAddress = () => history.state?.sheet && location.href;
let sheetEntry = sheetAddress();

/**
 * @param {string} address
 * @param {{replace?: boolean}} [options]
 */
export function go(address, { replace = false } = {}) {
  history[replace || sheetEntry ? "replaceState" : "pushState"](null, "", address);
  sheetEntry = undefined;
  route.set(read());
}

function addSheetEntry() {
  if (!sheetEntry) history.pushState({ sheet: true }, "");
  sheetEntry = location.href;
}

/**
 * Lets Back close a sheet. Call the result when the sheet has gone.
 * @param {() => void} close
 */
export function closeOnBack(close) {
  sheets.push(close);
  addSheetEntry();
  return () => void (sheets = sheets.filter((other) => other !== close));
}

addEventListener("popstate", () => {
  const leftSheet = sheetEntry === location.href;
  sheetEntry = sheetAddress();
  if (!leftSheet) return route.set(read());
  const close = sheets.pop();
  if (!close) return history.back();
  close();
  if (sheets.length > 0) addSheetEntry();
});

addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.target || link.origin !== origin || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href, { replace: link.href === location.href });
});

// A tapped notification names its session.
navigator.serviceWorker?.addEventListener("message", ({ data }) => go(data));
navigator.serviceWorker?.startMessages();
