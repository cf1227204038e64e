import { useLayoutEffect, useState } from "./view.js";

/**
 * A value that views and other code can watch.
 * @template T
 */
export class Cell {
  /** @type {Set<() => void>} */
  #watchers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const watcher of [...this.#watchers]) watcher();
  }

  /** @param {() => void} watcher */
  watch(watcher) {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }
}

/**
 * @template T
 * @param {Cell<T>} cell
 */
export function useCell(cell) {
  const [, redraw] = useState(0);
  useLayoutEffect(() => cell.watch(() => redraw((count) => count + 1)), [cell]);
  return cell.value;
}
