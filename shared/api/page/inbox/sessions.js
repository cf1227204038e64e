// The sessions by project, with search.
import { useCell } from "../core/cell.js";
import { useNow } from "../core/clock.js";
import { useFresh } from "../core/fresh.js";
import { go, route } from "../core/router.js";
import { html, useEffect, useLayoutEffect, useState } from "../core/view.js";
import { machineMark } from "../hub/rights.js";
import { levelMark } from "../session/level-mark.js";
import { dot, stateName, unreadMark } from "../session/marks.js";
import { SessionMenu } from "../session/menu.js";
import { taskMark } from "../session/tasks.js";
import { agentName, ago, baseName } from "../text/format.js";
import { problem } from "../ui/attempt.js";
import { typed } from "../ui/fields.js";
import { icon } from "../ui/icon.js";
import { Empty, Section } from "../ui/section.js";
import { branchMark, mainProject } from "../worktree/marks.js";
/** @import { Session } from "../types.js" */

const TYPING_PAUSE_MS = 150;

/** @type {(session: Session, q: string) => string} */
const addressOf = ({ id, seq }, q) => `/s/${id}${seq ? `?${new URLSearchParams({ at: String(seq), q })}` : ""}`;

/** Two machines can have a project at the same path. @param {Session} session */
const placeOf = (session) => `${session.machine_id} ${mainProject(session)}`;

/** @param {{folder: string, sessions: Session[], q: string}} props */
function Project({ folder, sessions, q }) {
  const now = useNow(30_000);
  const rows = sessions.map(
    (session) => html`<li key=${session.id}>
      <a href=${addressOf(session, q)}>
        ${dot(session)}
        <span class="two-lines">
          <b>${session.title}</b>
          <small>${stateName(session)}${session.detached && ", detached"} · ${agentName(session.agent)} · ${ago(session.updated_at, now)} ${branchMark(session)}</small>
          ${session.excerpt && session.excerpt !== session.title && html`<small class="excerpt">${session.excerpt}</small>`}
        </span>
        ${taskMark(session)}${levelMark(session)}${unreadMark(session)}
      </a>
      <${SessionMenu} session=${session} label=${`Actions for ${session.title}`} />
    </li>`,
  );
  return html`<div class="project">
    <h3 title=${folder}>${icon("folder")}${baseName(folder)}${machineMark(sessions[0] ?? {})}</h3>
    <ul class="list">${rows}</ul>
  </div>`;
}

/** @param {{filtered: boolean}} props */
const Nothing = ({ filtered }) =>
  filtered
    ? html`<p class="empty">No session matches.</p>`
    : html`<${Empty} title="No sessions yet">
        Type <code>live claude</code> in place of <code>claude</code>, or put <code>live</code> before any other command.
      <//>`;

/** @typedef {{q: string, archived: string, before: string}} Filter */

/** @type {(query: URLSearchParams) => Filter} */
const filterOf = (query) => ({ q: query.get("q") ?? "", archived: query.get("archived") ?? "", before: query.get("before") ?? "" });

/** @param {Filter} filter */
const queryOf = (filter) => new URLSearchParams(Object.entries(filter).filter(([, value]) => value));

/**
 * The filter is in the address, so that Back and a reload keep it.
 * @param {Partial<Filter>} change
 */
function setFilter(change) {
  const query = queryOf({ ...filterOf(route.value.query), ...change });
  go(query.size > 0 ? `/?${query}` : "/", { replace: true });
}

export function Sessions() {
  const filter = filterOf(useCell(route).query);
  const [text, setText] = useState(filter.q);
  // Not a plain effect, which runs late and would undo the keys typed since.
  useLayoutEffect(() => setText(filter.q), [filter.q]);
  useEffect(() => {
    if (text === filter.q) return;
    const timer = setTimeout(() => setFilter({ q: text, before: "" }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const query = queryOf(filter);
  const { data, error } = useFresh(`/sessions?${query}`);
  /** @type {Session[]} */
  const sessions = data?.sessions ?? [];
  const { running = [], ended = [] } = Object.groupBy(sessions, ({ state }) => (state === "ended" ? "ended" : "running"));
  const projects = (/** @type {Session[]} */ some) =>
    html`<div>${[...Map.groupBy(some, placeOf)].map(([place, group]) => html`<${Project} key=${place} folder=${group[0] && mainProject(group[0])} sessions=${group} q=${filter.q} />`)}</div>`;
  const turnTo = (/** @type {string} */ before) => () => setFilter({ before });

  const archive = html`<button type="button" class="quiet small" aria-pressed=${Boolean(filter.archived)}
    onClick=${() => setFilter({ before: "", archived: filter.archived ? "" : "1" })}>
    ${icon("archive")}Archived
  </button>`;
  return html`<${Section} title="Sessions" beside=${archive}>
    <div class="search">
      ${icon("search")}
      <input type="search" aria-label="Search sessions" placeholder="Search titles and content" value=${text} onInput=${typed(setText)} />
    </div>
    ${problem(error)}
    ${projects(running)}
    ${running.length > 0 && ended.length > 0 && html`<p class="marker ended-sessions"><span>Ended</span></p>`}
    ${projects(ended)}
    ${data && sessions.length === 0 && html`<${Nothing} filtered=${query.size > 0} />`}
    <div class="buttons">
      ${filter.before && html`<button type="button" onClick=${turnTo("")}>First sessions</button>`}
      ${data?.more && html`<button type="button" onClick=${turnTo(sessions.at(-1)?.id ?? "")}>More sessions</button>`}
    </div>
  <//>`;
}
