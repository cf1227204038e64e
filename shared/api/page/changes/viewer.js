// A file of the project as it is now, read-only.
import { explain } from "../core/api.js";
import { useOnce } from "../core/fresh.js";
import { html, useEffect, useMemo, useRef } from "../core/view.js";
import { baseName, plural, within } from "../text/format.js";
import { byLine, coloured, languageOf, useSyntax } from "../text/syntax.js";
import { visible } from "../text/visible.js";
import { problem } from "../ui/attempt.js";
import { CopyButton } from "../ui/copy.js";
import { useMore } from "../ui/more.js";
import { Sheet } from "../ui/sheet.js";
/** @import { Session } from "../types.js" */

const LINES_AT_ONCE = 2000;

/** @param {{path: string, text: string, line?: number}} props */
function Source({ path, text, line }) {
  const tokenize = useSyntax(languageOf(path), text);
  const lines = useMemo(() => byLine(tokenize(text.replaceAll("\r\n", "\n").replace(/\n$/, ""))), [text, tokenize]);
  const { shown, more } = useMore(lines, LINES_AT_ONCE, "line", line);
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => root.current?.querySelector(".named")?.scrollIntoView({ block: "center" }), []);
  const rows = useMemo(
    () => shown.map((tokens, index) => html`<div class=${index + 1 === line ? "named" : ""} data-line=${index + 1}>${coloured(tokens)}</div>`),
    [lines, shown.length],
  );
  return html`<div class="block"><div class="diff source" ref=${root}>${rows}</div></div>${more}`;
}

/** @param {{session: Session, path: string, line?: number, onClose: () => void}} props */
export function FileViewer({ session, path, line, onClose }) {
  const { data, error } = useOnce(`/sessions/${session.id}/file?${new URLSearchParams({ path })}`);
  const name = data?.path ?? within(path, session.project ?? session.cwd);
  return html`<${Sheet} wide title=${baseName(path)} beside=${data?.text && html`<${CopyButton} text=${data.text} />`} onClose=${onClose}>
    <p class="muted"><code>${visible(name)}</code> as it is now · read-only</p>
    ${error && problem(explain(error))}
    ${data?.binary && html`<p class="card muted">A binary file of ${plural(data.bytes, "byte")}.</p>`}
    ${data?.text === "" && html`<p class="card muted">The file is empty.</p>`}
    ${data?.text && html`<${Source} path=${path} text=${data.text} line=${line} />`}
  <//>`;
}
