// The line that stands for a run of calls which needed nobody.
import { html } from "../core/view.js";
import { Counts } from "../text/diff.js";
import { plural } from "../text/format.js";
import { countChanges } from "../text/patch.js";
import { visible } from "../text/visible.js";
import { icon } from "../ui/icon.js";
import { callParts } from "./grouping.js";
import { Ended, progress } from "./progress.js";
/** @import { Children, EventOf } from "../types.js" */
/** @import { Row } from "./grouping.js" */

/** @type {WeakMap<EventOf<"file_diff">, {added: number, removed: number}>} */
const counted = new WeakMap();

/** The line is redrawn on every event, so each diff is counted once. @param {EventOf<"file_diff">[]} diffs */
function total(diffs) {
  const sum = { added: 0, removed: 0 };
  for (const event of diffs) {
    const counts = counted.get(event) ?? countChanges(event.diff);
    counted.set(event, counts);
    sum.added += counts.added;
    sum.removed += counts.removed;
  }
  return sum;
}

/** @type {(rows: Row[], current: boolean) => Children} */
export function passedSummary(rows, current) {
  const calls = rows.filter(({ event }) => "call" in event).map(({ parts }) => callParts(parts));
  const requests = calls.flatMap(({ asked }) => (asked?.kind === "permission_request" ? [asked] : []));
  const tools = [...Map.groupBy(requests, ({ tool }) => tool)].map(([tool, { length }]) => (length > 1 ? `${tool} ×${length}` : tool));
  const diffs = calls.flatMap((call) => call.diffs);
  const failed = calls.filter(({ result }) => result && !result.ok && !result.unfinished).length;
  const unfinished = calls.findLast(({ result }) => !result || result.unfinished);
  const endedAt = Math.max(...calls.map(({ result }) => result?.at ?? 0));
  return html`<span class="call-icon">${icon("shield-check")}</span>
    <span class="call-text">
      <span class="one-line muted">
        <b>${plural(calls.length, "call")} passed</b>
        ${" "}${unfinished ? html`Last: <code>${visible(unfinished.call?.summary ?? "")}</code>` : visible(tools.join(", "))}
      </span>
      <span class="call-state">
        ${diffs.length > 0 && html`<${Counts} ...${total(diffs)} />`}
        ${failed > 0 && html`<span class="bad">${failed} failed</span>`}
        ${unfinished ? progress(unfinished, current) : html`<${Ended} word="Done" at=${endedAt} />`}
      </span>
    </span>`;
}
