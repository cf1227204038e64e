// Paths in the timeline, which the owner can open.
import { openFile } from "../changes/sheets.js";
import { html } from "../core/view.js";
import { may } from "../hub/rights.js";
import { isWithin, within } from "../text/format.js";
import { visible } from "../text/visible.js";
import { icon } from "../ui/icon.js";
/** @import { Override } from "../text/markdown.js" */
/** @import { Children } from "../types.js" */

/** @typedef {{cwd: string, root: string}} Folders */

/** A word with no slash is a file only if it ends like one, since `item.price` is code. */
const FILE_NAME = /\.(c|cc|cpp|cs|css|go|h|hpp|html|java|js|json|jsx|kt|md|mjs|php|py|rb|rs|sh|sql|swift|toml|ts|tsx|txt|vue|xml|ya?ml)$/;
const PLACE = /^([\p{L}\p{N}_.@+/-]{1,300}\.\p{L}\w{0,9})(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/u;
/** What may be a path in a tool's output, up to its line number. */
const WORD = /([^\s:"'`()[\]<>,;]+(?::\d+)?)/;
const MAX_SEARCHED_CHARS = 50_000;

/** @type {(path: string, folders: Folders) => string | false} */
function inProject(path, { cwd, root }) {
  const absolute = path.startsWith("/") ? path : `${cwd}/${path}`;
  return may("all") && !path.startsWith("//") && isWithin(absolute, [root]) && absolute;
}

/** @type {(text: string, label: Children, folders: Folders) => Children} */
function opener(text, label, folders) {
  const [, path = "", line] = text.match(PLACE) ?? [];
  const file = (path.includes("/") || FILE_NAME.test(path)) && inProject(path, folders);
  return file && html`<button type="button" class="path" title="Open the file" onClick=${() => openFile(file, Number(line))}>${label}</button>`;
}

/** For a reply, where agents name files in code spans and links. @type {(folders: Folders) => Override} */
export const pathsInMarkdown = (folders) => (token) => {
  if (token.type === "codespan") return opener(token.text, html`<code>${visible(token.text)}</code>`, folders);
  if (token.type === "link") return opener(token.href, visible(token.text.replaceAll("`", "")), folders);
};

/** @type {(text: string, folders: Folders) => Children} */
export const pathsInOutput = (text, folders) =>
  text.length > MAX_SEARCHED_CHARS ? text : text.split(WORD).map((word) => opener(word, word, folders) || word);

/** The files that a call names outright. @param {{paths: string[], folders: Folders}} props */
export function OpenFiles({ paths, folders }) {
  const files = [...new Set(paths.flatMap((path) => inProject(path, folders) || []))];
  const open = (/** @type {string} */ file) =>
    html`<button type="button" class="quiet small" onClick=${() => openFile(file)}>
      ${icon("file-text")}<span class="one-line">Open ${visible(within(file, folders.cwd))}</span>
    </button>`;
  return files.length > 0 && html`<div class="open-files">${files.map(open)}</div>`;
}
