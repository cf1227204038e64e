// The models that an agent offers.
import { api, explain } from "../core/api.js";
import { html, useEffect, useState } from "../core/view.js";
import { Select } from "../ui/fields.js";
/** @import { Model } from "../types.js" */

/** @typedef {{models: Model[], loading: boolean, error?: string | null}} Catalog */

const WAIT_S = 50;

/**
 * Gives the cached list at once, and the full list when the agent has answered.
 * @param {string | null} path
 * @returns {Catalog}
 */
export function useCatalog(path) {
  const [known, setKnown] = useState(/** @type {Record<string, Catalog>} */ ({}));
  useEffect(() => {
    if (!path) return;
    const stop = new AbortController();
    const options = { signal: stop.signal, timeout: (WAIT_S + 10) * 1000 };
    /** @type {Catalog} */
    let catalog = { models: [], loading: true };
    const show = () => stop.signal.aborted || setKnown((old) => ({ ...old, [path]: catalog }));
    const follow = async () => {
      for (let wait = 0; catalog.loading; wait = WAIT_S) {
        catalog = await api("GET", `${path}${path.includes("?") ? "&" : "?"}wait=${wait}`, undefined, options);
        show();
      }
    };
    follow().catch((error) => {
      catalog = { models: catalog.models, loading: false, error: explain(error) };
      show();
    });
    return () => stop.abort();
  }, [path]);
  return known[path ?? ""] ?? { models: [], loading: Boolean(path) };
}

/** @param {{levels: string[], value: string, unset: string, onChange: (level: string) => void}} props */
export const Effort = ({ levels, value, unset, onChange }) =>
  levels.length > 0 &&
  html`<${Select} label="Effort" value=${value} onChange=${onChange}
    options=${["", ...levels].map((level) => [level, level || unset])} />`;
