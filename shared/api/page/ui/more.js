import { html, useState } from "../core/view.js";
import { plural } from "../text/format.js";

/**
 * The start of a long list, and a button for the next part.
 * @template T
 * @param {T[]} items
 * @param {number} step
 * @param {string} noun
 * @param {number} [needed] how many must show in any case
 */
export function useMore(items, step, noun, needed) {
  const [limit, setLimit] = useState(step);
  const count = Math.max(limit, needed ? needed + step / 10 : 0);
  const left = items.length - count;
  const more = html`<button type="button" class="quiet small more" onClick=${() => setLimit(count + step)}>
    Show more (${plural(left, noun)} left)
  </button>`;
  return { shown: items.slice(0, count), more: left > 0 && more };
}
