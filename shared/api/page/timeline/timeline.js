// What has happened in a session, in order.
import { useCell } from "../core/cell.js";
import { online } from "../core/updates.js";
import { html, useEffect, useMemo } from "../core/view.js";
import { outbox } from "../session/outbox.js";
import { plural } from "../text/format.js";
import { Markdown } from "../text/markdown.js";
import { icon } from "../ui/icon.js";
import { toRows } from "./grouping.js";
import { Unsent } from "./message.js";
import { drawRows } from "./row.js";
import { useScroll } from "./scroll.js";
/** @import { Feed } from "../session/feed.js" */
/** @import { LogEvent, Session, Turns } from "../types.js" */

const LOSING_EVENTS = "Events are not being recorded: the disk is full, or live's folder cannot be written.";

/**
 * What is still being written: a reply or, where a terminal is recorded, its last lines.
 * @param {{text: string, events: LogEvent[]}} props
 */
function Unfinished({ text, events }) {
  const has = (/** @type {string[]} */ ...kinds) => events.some(({ kind }) => kinds.includes(kind));
  if (has("output") || !has("prompt", "message_delivered", "tool_call"))
    return html`<div class="row is-output">${text}</div>`;
  return html`<div class="row" aria-busy="true"><${Markdown} text=${text} /></div>`;
}

/**
 * The counts are of the whole session, so of several ends only the last shows them.
 * @param {Session} session
 * @param {LogEvent[]} events
 */
function endingOf({ state, passed, asked }, events) {
  const end = state === "ended" && passed + asked > 0 && events.findLast(({ kind }) => kind === "session_end");
  return end ? { seq: end.seq, counts: `${plural(passed, "call")} passed, ${asked} asked` } : undefined;
}

/** @param {{feed: Feed, turns?: Turns}} props */
export function Timeline({ feed, turns }) {
  const page = useCell(feed);
  const reachable = useCell(online);
  const { ref, following, onScroll, onOpen, toEnd, loadOlder } = useScroll(feed);
  const current = feed.behind <= 0;
  // The address, and so `feed.id`, may hold only the start of the id.
  const { id = "", cwd = "", project } = page?.session ?? {};
  const [sent, held] = [page?.sent ?? [], page?.held ?? undefined];
  const working = page?.session.subagents ?? [];
  const rows = useMemo(() => {
    const ending = current && page ? endingOf(page.session, feed.events) : undefined;
    const surroundings = { id, cwd, root: project ?? cwd, current, sent, held, undo: turns?.undo, ending };
    return drawRows(toRows(feed.events, turns?.turns ?? [], current ? working : []), surroundings);
  }, [feed.events, turns, current, sent.join(), held, working.join()]);
  // Sending a message leads back to the end.
  const unsent = useCell(outbox).findLast((message) => message.session === id)?.id;
  useEffect(() => {
    if (unsent) toEnd();
  }, [unsent]);
  const finished = feed.events.some((event) => event.kind === "turn_end");
  return html`<div class="timeline">
    <div class="scroller" ref=${ref} onScroll=${onScroll} onClick=${onOpen} tabindex="0" role="region" aria-label="Timeline">
      <div class="column rows">
        ${feed.hasOlder && html`<button type="button" class="quiet small earlier" onClick=${loadOlder}>Show earlier</button>`}
        ${rows}
        ${current && page?.streaming && html`<${Unfinished} text=${page.streaming} events=${feed.events} />`}
        ${page?.session.losing_events && html`<p class="row notice alert" role="alert">${icon("triangle-exclamation-point")}${LOSING_EVENTS}</p>`}
        <${Unsent} session=${id} events=${feed.events} />
        ${current && reachable && page?.session.state === "working" && !page.session.needs && html`<div class="row working-dots" aria-hidden="true"><i /><i /><i /></div>`}
      </div>
    </div>
    <p class="screen-reader-only" role="status">${finished && page?.session.state === "idle" && "The agent has finished its turn."}</p>
    ${!following && html`<button type="button" class="to-end" onClick=${toEnd}>${icon("arrow-down")}Jump to latest</button>`}
  </div>`;
}
