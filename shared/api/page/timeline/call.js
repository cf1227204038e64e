// A tool call, with who allowed it and what came of it.
import { html } from "../core/view.js";
import { quoting, REQUEST_ICONS } from "../requests/labels.js";
import { gist, verdict } from "../requests/wording.js";
import { Counts, Diff } from "../text/diff.js";
import { capitalised, plural, within } from "../text/format.js";
import { countChanges } from "../text/patch.js";
import { visible } from "../text/visible.js";
import { Fold } from "../ui/fold.js";
import { icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { callParts } from "./grouping.js";
import { OpenFiles, pathsInOutput } from "./paths.js";
import { Pictures } from "./pictures.js";
import { progress } from "./progress.js";
/** @import { LogEvent } from "../types.js" */
/** @import { Folders } from "./paths.js" */

const Subject = lazy(() => import("../requests/subject.js").then((module) => module.Subject));
const ExactMarkdown = lazy(() => import("../text/exact.js").then((module) => module.ExactMarkdown));

/** A diff up to this size shows without opening its call. */
const SHORT_DIFF = { lines: 40, chars: 8000 };
const PREVIEW_LINES = 3;
/** Stands for a picture in a result's text. */
const PICTURE_MARK = "[picture]";
const ICONS = {
  command: "terminal",
  edit: "pencil",
  read: "file-text",
  search: "search",
  fetch: "wrench",
  mcp: "wrench",
  other: "wrench",
  ...REQUEST_ICONS,
};
/** A successful call of these kinds shows no preview of its result. */
const NO_PREVIEW = ["read", "search", "edit"];

/** @param {string} text */
function preview(text) {
  const lines = text.trim().split("\n");
  const more = lines.length - PREVIEW_LINES;
  const first = lines.slice(0, PREVIEW_LINES).map((line) => html`<span class="one-line">${line.slice(0, 200)}</span>`);
  return [first, more > 0 && html`<span>+ ${plural(more, "line")}</span>`];
}

/**
 * The files that a call reads or edits. An ungated call has no action, so its input is looked at.
 * @param {ReturnType<typeof callParts>} parts
 * @returns {string[]}
 */
function filesOf({ call, asked, diffs }) {
  const action = asked?.kind === "permission_request" ? asked.action : undefined;
  const edited = action?.type === "edit" ? action.files.filter(({ effect }) => effect !== "delete") : diffs;
  const read = action?.type === "read" ? action.path : !action && Object(call?.input).file_path;
  return [...edited.map(({ path }) => path), ...(typeof read === "string" ? [read] : [])];
}

/** @param {{parts: LogEvent[], folders: Folders, current: boolean}} props */
export function Call({ parts, folders, current }) {
  const { cwd } = folders;
  const { call, asked, answer, refused, result, diffs, pictures } = callParts(parts);
  const request = asked?.kind === "permission_request" ? asked : undefined;
  const isQuestionOrPlan = asked && !request;
  const name = isQuestionOrPlan ? { question: "Question", plan: "Plan" }[String(asked.kind)] : (call ?? request)?.tool;
  const summary = isQuestionOrPlan
    ? asked.kind === "question" && gist(asked)
    : within((call ?? request)?.summary ?? "", cwd);
  const kind =
    asked?.kind === "permission_request" ? asked.action.type : (asked?.kind ?? (diffs.length > 0 ? "edit" : "other"));
  const failed = result && !result.ok && !result.unfinished && !refused;
  /** The diff of the one file that the call's own line names. */
  const named = diffs.length === 1 && diffs.find(({ path }) => within(path, cwd) === summary);

  const byRule = answer?.by === "rule";
  const tone = failed || refused ? "bad" : asked && !byRule ? "asked" : "";

  const head = html`<span class=${`call-icon ${tone}`}>${icon(ICONS[kind])}</span>
    <span class="call-text">
      <span class="one-line"><b>${name ?? "Result"}</b> ${isQuestionOrPlan ? summary : html`<code>${visible(summary || "")}</code>`}</span>
      <span class="call-state">
        ${named && html`<${Counts} ...${countChanges(named.diff)} />`}
        ${request?.high_risk && html`<span class="bad">High risk</span>`}
        ${answer && html`<span class=${refused ? "bad" : ""}>${verdict(asked, answer)}</span>`}
        ${progress(callParts(parts), current)}
      </span>
    </span>`;
  const drawn = diffs.map(
    ({ path, diff }) => html`<${Diff} label=${!named && visible(within(path, cwd))} path=${path} diff=${diff} />`,
  );
  const content = () => html`
    <${OpenFiles} paths=${filesOf(callParts(parts))} folders=${folders} />
    ${asked?.kind === "plan" && html`<div class="card"><${ExactMarkdown} text=${asked.text} /></div>`}
    ${asked?.kind === "question" && asked.questions.map(({ question }, index) => html`<p>${question} <b>${answer?.answers?.[index]}</b></p>`)}
    ${drawn.length > 0 ? drawn : request ? html`<${Subject} ...${request} />` : !isQuestionOrPlan && call && html`<${Subject} input=${call.input} />`}
    ${answer?.rule && !byRule && html`<p class="muted">Rule: ${quoting(answer.rule)}</p>`}
    ${result?.text && html`<div class="block"><pre class="result" tabindex="0">${pathsInOutput(result.text, folders)}</pre></div>`}`;

  const comment = byRule ? quoting(capitalised(answer.rule ?? answer.reason ?? "")) : (answer?.reason ?? answer?.answers?.filter(Boolean).join("; "));
  const changes = diffs.map(({ diff }) => diff).join("\n");
  const shortDiffs = changes && changes.length <= SHORT_DIFF.chars && changes.split("\n").length <= SHORT_DIFF.lines;
  const output = (pictures.length > 0 ? result?.text.replaceAll(PICTURE_MARK, "") : result?.text)?.trim();
  const showsPreview = output && !refused && !isQuestionOrPlan && (!result?.ok || !NO_PREVIEW.includes(kind));
  return html`<${Fold} class="call" summary=${head} content=${content} />
    ${comment && html`<p class="call-more said"><span>${comment}</span></p>`}
    ${shortDiffs && html`<div class="call-more glance">${drawn}</div>`}
    ${showsPreview && html`<p class="call-more glance preview">${preview(output)}</p>`}
    ${pictures.length > 0 && html`<${Pictures} pictures=${pictures} />`}`;
}
