// All that a session has changed, by file.
import { get } from "../core/api.js";
import { keepFresh } from "../core/fresh.js";
import { html, useEffect, useState } from "../core/view.js";
import { Counts, Diff } from "../text/diff.js";
import { plural, timeOfDay, within } from "../text/format.js";
import { countChanges } from "../text/patch.js";
import { visible } from "../text/visible.js";
import { problem } from "../ui/attempt.js";
import { Fold } from "../ui/fold.js";
import { icon } from "../ui/icon.js";
import { Empty } from "../ui/section.js";
/** @import { EventOf, Session } from "../types.js" */

/** @typedef {EventOf<"file_diff"> & {added: number, removed: number}} Edit */

/** Up to this many changed lines, every file starts open. */
const OPEN_LINES = 300;

/** @param {Edit[]} edits */
const total = (edits) => ({
  added: edits.reduce((sum, edit) => sum + edit.added, 0),
  removed: edits.reduce((sum, edit) => sum + edit.removed, 0),
});

/** @param {string} id */
function useEdits(id) {
  const [edits, setEdits] = useState(/** @type {Edit[] | null} */ (null));
  const [error, setError] = useState("");
  useEffect(() => {
    /** @type {Edit[]} */
    let all = [];
    return keepFresh(async () => {
      for (;;) {
        /** @type {{events: EventOf<"file_diff">[]}} */
        const { events } = await get(`/sessions/${id}/events?kind=file_diff&after=${all.at(-1)?.seq ?? 0}`);
        if (events.length === 0) break;
        all = [...all, ...events.map((event) => ({ ...event, ...countChanges(event.diff) }))];
      }
      setEdits(all);
      setError("");
    }, setError);
  }, [id]);
  return { edits, error };
}

/** @param {{session: Session}} props */
export function Changes({ session }) {
  const { edits, error } = useEdits(session.id);
  const sum = total(edits ?? []);
  const files = [...Map.groupBy(edits ?? [], (edit) => within(edit.path, session.cwd))].sort(([a], [b]) =>
    a.localeCompare(b),
  );
  const list = files.map(([path, own]) => {
    const summary = html`${icon("file-text")}<code>${visible(path)}</code><${Counts} ...${total(own)} />`;
    const label = (/** @type {number} */ index) =>
      own.length > 1 && `Edit ${index + 1} of ${own.length} · ${timeOfDay(own[index]?.at)}`;
    const content = () => own.map(({ diff }, index) => html`<${Diff} diff=${diff} path=${path} label=${label(index)} />`);
    return html`<${Fold} key=${path} class="file" open=${sum.added + sum.removed <= OPEN_LINES} summary=${summary} content=${content} />`;
  });
  return html`<div class="scroller" tabindex="0" role="region" aria-label="Changes">
    <div class="column stack">
      ${problem(error)}
      ${edits?.length === 0 && html`<${Empty} title="No changes yet">The files that the agent edits appear here.<//>`}
      ${files.length > 0 && html`<div class="section-head"><h2>${plural(files.length, "file")} changed</h2><${Counts} ...${sum} /></div>`}
      ${list}
    </div>
  </div>`;
}
