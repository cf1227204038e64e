// The edits that an agent's tools reported, by file, for work that has no checkpoints.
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
/** @import { Children, EventOf, Session } from "../types.js" */

/** @typedef {EventOf<"file_diff"> & {added: number, removed: number}} Edit */

/** Up to this many changed lines, every file starts open. */
const OPEN_LINES = 300;

/** @param {Edit[]} edits */
const total = (edits) => ({
  added: edits.reduce((sum, edit) => sum + edit.added, 0),
  removed: edits.reduce((sum, edit) => sum + edit.removed, 0),
});

/**
 * @param {string} id
 * @param {number} before the `seq` at which to stop
 */
function useEdits(id, before) {
  const [edits, setEdits] = useState(/** @type {Edit[] | null} */ (null));
  const [error, setError] = useState("");
  useEffect(() => {
    /** @type {Edit[]} */
    let all = [];
    let complete = false;
    return keepFresh(async () => {
      while (!complete) {
        /** @type {{events: EventOf<"file_diff">[]}} */
        const { events } = await get(`/sessions/${id}/events?kind=file_diff&after=${all.at(-1)?.seq ?? 0}`);
        const wanted = events.filter(({ seq }) => seq < before);
        complete = before < Infinity && (events.length === 0 || wanted.length < events.length);
        if (wanted.length === 0) break;
        all = [...all, ...wanted.map((event) => ({ ...event, ...countChanges(event.diff) }))];
      }
      setEdits(all);
      setError("");
    }, setError);
  }, [id]);
  return { edits, error };
}

/** @param {{session: Session, why: string, before?: number, nothing?: Children}} props */
export function Reported({ session, why, before = Infinity, nothing }) {
  const { edits, error } = useEdits(session.id, before);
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
  if (files.length === 0 && !nothing) return problem(error);
  return html`${problem(error)}
    <p class="notice sentence">${why.replace(/\.?$/, ".")} Only the edits that tools reported are shown, and they cannot be undone here.</p>
    ${edits?.length === 0 && nothing}
    ${files.length > 0 && html`<div class="section-head"><h2>${plural(files.length, "file")} edited</h2><${Counts} ...${sum} /></div>`}
    ${list}`;
}
