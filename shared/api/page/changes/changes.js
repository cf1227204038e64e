// The net change of a session or of one turn, from its checkpoints.
import { useVersioned } from "../core/fresh.js";
import { go } from "../core/router.js";
import { html } from "../core/view.js";
import { may } from "../hub/rights.js";
import { plural, timeOfDay } from "../text/format.js";
import { visible } from "../text/visible.js";
import { problem } from "../ui/attempt.js";
import { Select } from "../ui/fields.js";
import { icon } from "../ui/icon.js";
import { Empty } from "../ui/section.js";
import { Files } from "./files.js";
import { LeftOut, Warnings } from "./caveats.js";
import { Reported } from "./reported.js";
import { UnsentComments } from "./send.js";
import { openUndo } from "./sheets.js";
/** @import { ChangeSet, Session, Turn, Turns } from "../types.js" */

/** Each reading of a running turn costs the machine a `git status`. */
const PAUSE_MS = 2000;

/** @param {Turn} turn */
function turnName({ turn, at, files, undone }) {
  const state = undone ? "undone" : files === null ? "running" : files === 0 ? "no change" : plural(files, "file");
  return `Turn ${turn} · ${timeOfDay(at)} · ${state}`;
}

/** @param {{session: Session, turns: Turn[], chosen?: Turn}} props */
function Toolbar({ session, turns, chosen }) {
  const options = [["", "Whole session"], ...turns.map((turn) => [String(turn.turn), turnName(turn)])];
  const choose = (/** @type {string} */ turn) => go(`/s/${session.id}#changes${turn && `/${turn}`}`, { replace: true });
  const turn = (chosen ? [chosen] : turns).findLast(({ files, undone }) => files && !undone)?.turn;
  return html`<div class="changes-tools">
    <${Select} label="Changes of" value=${String(chosen?.turn ?? "")} options=${options} onChange=${choose} />
    ${may("all") && turn && html`<button type="button" onClick=${() => openUndo({ turn })}>${icon("undo-2")}Undo turn ${turn}</button>`}
  </div>`;
}

/** @param {{undo: NonNullable<Turns["undo"]>}} props */
const Undone = ({ undo: { id, turn, path, at } }) =>
  html`<div class="undone">
    <p>${path ? html`<code>${visible(path)}</code>` : `Turn ${turn}`} was undone at ${timeOfDay(at)}.</p>
    ${may("all") && html`<button type="button" class="small" onClick=${() => openUndo({ undo: id })}>${icon("redo-2")}Redo</button>`}
  </div>`;

/** @param {{session: Session, turns: Turn[], chosen?: Turn}} props */
function NetChange({ session, turns, chosen }) {
  const running = chosen ? chosen.open : session.state === "working" || turns.some(({ open }) => open);
  const path = `/sessions/${session.id}/diff${chosen ? `?turn=${chosen.turn}` : ""}`;
  /** @type {{data?: ChangeSet, error?: string}} */
  const { data, error } = useVersioned(path, `${session.checkpoint} ${running && session.last_seq}`, running ? PAUSE_MS : 0);
  if (!data) return problem(error) || html`<p class="empty" role="status">Comparing the files…</p>`;
  const nothing = chosen
    ? html`<${Empty} title="No changes">This turn ${running ? "has changed no file so far" : "changed no file"}.<//>`
    : html`<${Empty} title="No changes">What the agent changes in the project appears here, whatever tool or command it uses.<//>`;
  const scope = { session, turn: chosen?.turn, undoFrom: (chosen ?? turns[0])?.turn };
  return html`${problem(error)}<${Warnings} texts=${data.warnings} />
    <${LeftOut} files=${data.left_out} title="Changed, but left out" />
    ${data.files.length > 0 ? html`<${Files} changes=${data} scope=${scope} />` : data.left_out.length === 0 && nothing}`;
}

/** @param {{session: Session, turns: Turns, turn: number}} props */
function Recorded({ session, turns: { turns, undo }, turn }) {
  const chosen = turns.find((other) => other.turn === turn);
  return html`${turns.length > 0 && html`<${Toolbar} session=${session} turns=${turns} chosen=${chosen} />`}
    ${undo && html`<${Undone} undo=${undo} />`}
    <${NetChange} key=${chosen?.turn ?? 0} session=${session} turns=${turns} chosen=${chosen} />
    ${!chosen && html`<${Reported} key=${`before ${turns[0]?.seq}`} session=${session} before=${turns[0]?.seq} why="These edits have no checkpoint." />`}`;
}

/** @param {{session: Session, turns: {data?: Turns, error?: string}, turn: number}} props */
export function Changes({ session, turns: { data, error }, turn }) {
  const nothing = html`<${Empty} title="No changes">The edits that the agent's tools report appear here.<//>`;
  return html`<div class="scroller" tabindex="0" role="region" aria-label="Changes">
      <div class="column stack changes">
        ${problem(error)}
        ${data?.unavailable && html`<${Reported} session=${session} why=${data.unavailable} nothing=${nothing} />`}
        ${data && !data.unavailable && html`<${Recorded} session=${session} turns=${data} turn=${turn} />`}
      </div>
    </div>
    <${UnsentComments} session=${session} />`;
}
