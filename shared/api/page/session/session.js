// One session: its timeline, changes or terminal, above its requests and message box.
import { Sheets } from "../changes/sheets.js";
import { useCell } from "../core/cell.js";
import { keepFresh, useVersioned } from "../core/fresh.js";
import { route } from "../core/router.js";
import { html, useEffect, useMemo, useState } from "../core/view.js";
import { machineMark, may, setShown } from "../hub/rights.js";
import { RequestBar } from "../requests/bar.js";
import { agentName, baseName } from "../text/format.js";
import { Timeline } from "../timeline/timeline.js";
import { problem } from "../ui/attempt.js";
import { lazy } from "../ui/lazy.js";
import { Screen } from "../ui/screen.js";
import { branchMark, mainProject } from "../worktree/marks.js";
import { Composer } from "./composer.js";
import { Feed } from "./feed.js";
import { SessionLevel } from "./level-mark.js";
import { SessionMenu } from "./menu.js";
import { NeedCard } from "./need.js";
import { usePresence, useSeen } from "./presence.js";
import { Handoffs, StatusLine, Watchers } from "./status.js";
import { Tasks } from "./tasks.js";

const Changes = lazy(() => import("../changes/changes.js").then((module) => module.Changes));
const Match = lazy(() => import("./match.js").then((module) => module.Match));
const Terminal = lazy(() => import("./terminal.js").then((module) => module.Terminal));

/** @param {{id: string, view: string}} props */
export function SessionView({ id, view }) {
  const { query } = route.value;
  const matched = Math.max(0, Math.trunc(Number(query.get("at")))) || undefined;
  const feed = useMemo(() => new Feed(id, matched), [id]);
  const page = useCell(feed);
  const [refusal, setRefusal] = useState("");
  useEffect(
    () =>
      keepFresh(
        () => feed.refresh().then(() => setRefusal("")),
        // A lost connection must not take the timeline, or an open review, away.
        (reason, refused) => (refused || !feed.value) && setRefusal(reason),
      ),
    [feed],
  );
  const turns = useVersioned(page && `/sessions/${id}/turns`, `${page?.session.checkpoint} ${page?.session.state} ${page?.session.online}`);
  usePresence(id);
  useSeen(page?.session);
  if (!page || refusal) {
    return html`<${Screen} title="Session"><div class="column">${problem(refusal)}</div><//>`;
  }

  const { session, watching } = page;
  setShown(session);
  const views = [["", "Timeline"], ["changes", "Changes"], ...(may("all") && !session.headless ? [["terminal", "Terminal"]] : [])];
  const [tab, turn] = view.split("/");
  const shown = views.some(([name]) => name === tab) ? tab : "";
  const detail = html`<small title=${session.cwd}>${machineMark(session)} ${agentName(session.agent)} · ${baseName(mainProject(session))} ${branchMark(session)}</small>`;
  const tools = may("watch") && html`<${SessionMenu} session=${session} label="Session actions" />`;
  return html`<${Screen} title=${session.title} detail=${detail} tools=${tools}>
    <nav class="tabs" aria-label="Session">
      ${views.map(([name, label]) => html`<a href=${`/s/${id}${name && `#${name}`}`} aria-current=${name === shown && "page"}>${label}</a>`)}
      <${Watchers} names=${watching} /><${SessionLevel} session=${session} />
    </nav>
    ${may("watch") && html`<${Handoffs} session=${session} />`}
    ${shown === "" && html`<${Tasks} tasks=${session.tasks} />`}
    ${shown === "" && html`<${Timeline} feed=${feed} turns=${turns.data} />`}
    ${shown === "" && matched && html`<${Match} feed=${feed} seq=${matched} query=${query.get("q") ?? ""} />`}
    ${shown === "changes" && html`<${Changes} session=${session} turns=${turns} turn=${Number(turn)} />`}
    ${shown === "terminal" && html`<${Terminal} session=${session} />`}
    <div class="dock column">
      <${RequestBar} session=${session.id} />
      ${shown !== "terminal" && html`<${NeedCard} session=${session} />`}
      ${shown !== "terminal" && html`<${Composer} session=${session} />`}
      <${StatusLine} session=${session} />
    </div>
    <${Sheets} session=${session} />
  <//>`;
}
