// The address bar. The server knows `/` and `/s/ID`; the views below them are named in the fragment.
import { Cell } from "./cell.js";

const read = () => ({ session: location.pathname.match(/^\/s\/([\w-]+)/)?.[1], view: location.hash.slice(1) });

export const route = new Cell(read());

/**
 * @param {string} address
 * @param {{replace?: boolean}} [options]
 */
export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  route.set(read());
}

addEventListener("popstate", () => route.set(read()));

addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.target || link.origin !== origin || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

// A tapped notification names its session.
navigator.serviceWorker?.addEventListener("message", ({ data }) => go(data));
navigator.serviceWorker?.startMessages();
