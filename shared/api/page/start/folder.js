// Where a new session runs.
import { useOnce } from "../core/fresh.js";
import { html, useState } from "../core/view.js";
import { isWithin } from "../text/format.js";
import { Select, typed } from "../ui/fields.js";
/** @import { Session } from "../types.js" */

/**
 * Suggests the daemon's folders, and subfolders where sessions have run. Any other subfolder can be typed.
 * @param {{roots: string[], value: string, onChange: (folder: string) => void}} props
 */
export function Folder({ roots, value, onChange }) {
  const [typing, setTyping] = useState(false);
  /** @type {Session[]} */
  const sessions = useOnce("/sessions").data?.sessions ?? [];
  const used = sessions.map(({ cwd }) => cwd).filter((folder) => isWithin(folder, roots));
  const known = [...new Set([...roots, ...used, ...(typing ? [] : [value])])].sort();
  /** @param {string} folder */
  function choose(folder) {
    setTyping(!folder);
    onChange(folder || value.replace(/\/?$/, "/"));
  }
  return html`<${Select} label="Folder" value=${typing ? "" : value} onChange=${choose}
      options=${[...known.map((path) => [path, path]), ["", "Another folder in these…"]]} />
    ${typing && html`<input required aria-label="Path" autocapitalize="off" spellcheck=${false} value=${value} onInput=${typed(onChange)} />`}`;
}
