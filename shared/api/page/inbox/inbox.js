// The first screen: what needs an answer, then the sessions.
import { useCell } from "../core/cell.js";
import { online } from "../core/updates.js";
import { html } from "../core/view.js";
import { machineMark } from "../hub/rights.js";
import { Receipt } from "../requests/bar.js";
import { RequestCard } from "../requests/card.js";
import { needing, pending } from "../requests/pending.js";
import { NeedCard } from "../session/need.js";
import { visible } from "../text/visible.js";
import { IconButton, icon } from "../ui/icon.js";
import { Screen } from "../ui/screen.js";
import { Section } from "../ui/section.js";
import { branchMark } from "../worktree/marks.js";
import { Sessions } from "./sessions.js";

function Waiting() {
  const [open, reachable] = [useCell(pending), useCell(online)];
  const cards = open?.map((asked) => {
    const origin = html`<div class="origin">
      <a class="one-line" href=${`/s/${asked.session}`}>${asked.title}</a>
      ${machineMark(asked)}<span>${visible(asked.worktree?.main ?? asked.session_cwd)}</span>${asked.worktree && branchMark(asked)}
    </div>`;
    return html`<${RequestCard} key=${asked.request} asked=${asked} origin=${origin} />`;
  });
  const stuck = useCell(needing).map((session) => html`<${NeedCard} key=${session.id} session=${session} inInbox />`);
  cards?.push(...stuck);
  const calm = reachable ? "Nothing needs you right now." : "Nothing needed you when live was last reached.";
  return html`<${Section} title="Needs you">
    <div class="stack">${cards?.length === 0 ? html`<p class="all-clear">${icon("check")}${calm}</p>` : cards}</div>
  <//>`;
}

export function Inbox() {
  const tools = html`<${IconButton} class="icon-button narrow-only" name="plus" label="New session" href="/#new" />
    <${IconButton} class="icon-button narrow-only" name="settings" label="Settings" href="/#settings" />`;
  return html`<${Screen} home title="Inbox" tools=${tools}>
    <div class="scroller"><div class="column sections"><${Waiting} /><${Sessions} /></div></div>
    <div class="floating"><${Receipt} /></div>
  <//>`;
}
