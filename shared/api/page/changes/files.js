// The changed files: a list of them, then each with its diff.
import { html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { may } from "../hub/rights.js";
import { Counts } from "../text/diff.js";
import { plural } from "../text/format.js";
import { visible } from "../text/visible.js";
import { Fold } from "../ui/fold.js";
import { IconButton, icon } from "../ui/icon.js";
import { useMore } from "../ui/more.js";
import { mayComment } from "./comments.js";
import { FileDiff } from "./file-diff.js";
import { openFile, openUndo } from "./sheets.js";
/** @import { ChangedFile, ChangeSet, Session } from "../types.js" */

/** @typedef {{session: Session, turn?: number, undoFrom?: number}} Scope */

const FILES_AT_ONCE = 200;
/** A file with more changed lines starts folded, and so do all files once the open ones reach these totals. */
const LARGE_LINES = 400;
const MAX_OPEN = { lines: 2000, files: 25 };
const STATUSES = { added: "Added", changed: "Changed", deleted: "Deleted", renamed: "Renamed" };
/** @type {Record<string, string>} */
const MODES = { 100644: "a plain file", 100755: "executable", 120000: "a symbolic link", 160000: "a submodule" };

/** @param {ChangedFile[]} files */
function openAtFirst(files) {
  const open = new Set();
  let lines = 0;
  for (const { path, status, added, removed } of files) {
    if (status === "deleted" || added + removed > LARGE_LINES) continue;
    lines += added + removed;
    if (lines > MAX_OPEN.lines || open.size >= MAX_OPEN.files) break;
    open.add(path);
  }
  return open;
}

/** @param {ChangedFile} file */
const label = ({ path, from, status, binary, added, removed }) =>
  html`<span class=${`file-status is-${status}`}>${STATUSES[status]}</span>
    <code>${from && html`<span class="from">${visible(from)} → </span>`}${visible(path)}</code>
    ${binary ? html`<small>Binary</small>` : added + removed > 0 && html`<${Counts} added=${added} removed=${removed} />`}`;

/** What a diff's lines do not show. @param {ChangedFile} file */
function remark({ status, binary, added, removed, old_mode: old, new_mode: now }) {
  if (old && now && old !== now) return `It was ${MODES[old] ?? old}, and is now ${MODES[now] ?? now}.`;
  const mode = now ?? old ?? "";
  if (binary) return "A binary file, so no lines are shown.";
  if (!mode.startsWith("100")) return `It is ${MODES[mode] ?? mode}.`;
  return added + removed === 0 && (status === "renamed" ? "Its content is the same." : "An empty file.");
}

/** @param {{file: ChangedFile, scope: Scope, startsOpen: boolean, jump: object | false}} props `jump` is new for each jump to it */
function File({ file, scope, startsOpen, jump }) {
  const [open, setOpen] = useState(startsOpen);
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (!jump) return;
    setOpen(true);
    root.current?.scrollIntoView();
    root.current?.querySelector("button")?.focus({ preventScroll: true });
  }, [jump]);
  const { path, status, binary, added, removed } = file;
  const [note, turn] = [remark(file), scope.undoFrom];
  return html`<div class="changed-file" role="group" aria-label=${path} ref=${root}>
    <div class="file-head">
      <button type="button" class="file-name" aria-expanded=${open} onClick=${() => setOpen(!open)}>
        <span class="chevron">${icon("chevron-right")}</span>${label(file)}
      </button>
      ${may("all") && status !== "deleted" && html`<${IconButton} name="file-text" label="Open the file" onClick=${() => openFile(path)} />`}
      ${may("all") && turn && html`<${IconButton} name="undo-2" label="Undo this file" onClick=${() => openUndo({ turn, path })} />`}
    </div>
    ${open && note && html`<p class="file-note">${note}</p>`}
    ${open && !binary && added + removed > 0 && html`<${FileDiff} file=${file} session=${scope.session} turn=${scope.turn} />`}
  </div>`;
}

/** @param {{changes: ChangeSet, scope: Scope}} props */
export function Files({ changes: { files, added, removed, more: unlisted }, scope }) {
  const { shown, more } = useMore(files, FILES_AT_ONCE, "file");
  const [jump, setJump] = useState({ path: "" });
  const open = openAtFirst(shown);
  const summary = html`<h2>${plural(files.length + unlisted, "file")} changed</h2><${Counts} added=${added} removed=${removed} />`;
  const list = () => html`<ul aria-label="Changed files">
      ${shown.map((file) => html`<li key=${file.path}><button type="button" class="file-name" onClick=${() => setJump({ path: file.path })}>${label(file)}</button></li>`)}
    </ul>`;
  return html`${files.length > 1 ? html`<${Fold} class="file-list" open summary=${summary} content=${list} />` : html`<div class="section-head">${summary}</div>`}
    ${mayComment() && html`<small>To comment on a line, press its number.</small>`}
    ${shown.map((file) => html`<${File} key=${file.path} file=${file} scope=${scope} startsOpen=${open.has(file.path)} jump=${jump.path === file.path && jump} />`)}
    ${more}
    ${unlisted > 0 && !more && html`<p class="muted">${plural(unlisted, "more file")} changed. <code>live diff</code> shows them all.</p>`}`;
}
