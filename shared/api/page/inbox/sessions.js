// The sessions by project, with search.
import { useNow } from "../core/clock.js";
import { useFresh } from "../core/fresh.js";
import { html, useEffect, useState } from "../core/view.js";
import { levelMark } from "../session/level-mark.js";
import { dot, stateName, unreadMark } from "../session/marks.js";
import { SessionMenu } from "../session/menu.js";
import { agentName, ago, baseName } from "../text/format.js";
import { problem } from "../ui/attempt.js";
import { typed } from "../ui/fields.js";
import { icon } from "../ui/icon.js";
import { Empty, Section } from "../ui/section.js";
import { branchMark, mainProject } from "../worktree/marks.js";
/** @import { Session } from "../types.js" */

const TYPING_PAUSE_MS = 150;

/** @param {{folder: string, sessions: Session[]}} props */
function Project({ folder, sessions }) {
  const now = useNow(30_000);
  const rows = sessions.map(
    (session) => html`<li key=${session.id}>
      <a href=${`/s/${session.id}`}>
        ${dot(session)}
        <span class="two-lines">
          <b>${session.title}</b>
          <small>${stateName(session)}${session.detached && ", detached"} · ${agentName(session.agent)} · ${ago(session.updated_at, now)} ${branchMark(session)}</small>
          ${session.excerpt && session.excerpt !== session.title && html`<small class="excerpt">${session.excerpt}</small>`}
        </span>
        ${levelMark(session)}${unreadMark(session)}
      </a>
      <${SessionMenu} session=${session} label=${`Actions for ${session.title}`} />
    </li>`,
  );
  return html`<div class="project">
    <h3 title=${folder}>${icon("folder")}${baseName(folder)}</h3>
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

export function Sessions() {
  const [text, setText] = useState("");
  const [filter, setFilter] = useState({ q: "", archived: "", before: "" });
  useEffect(() => {
    const timer = setTimeout(
      () => setFilter((old) => (old.q === text ? old : { ...old, q: text, before: "" })),
      TYPING_PAUSE_MS,
    );
    return () => clearTimeout(timer);
  }, [text]);
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value.trim()));
  const { data, error } = useFresh(`/sessions?${query}`);
  /** @type {Session[]} */
  const sessions = data?.sessions ?? [];
  const projects = [...Map.groupBy(sessions, mainProject)];
  const turnTo = (/** @type {string} */ before) => () => setFilter({ ...filter, before });

  const archive = html`<button type="button" class="quiet small" aria-pressed=${Boolean(filter.archived)}
    onClick=${() => setFilter({ ...filter, before: "", archived: filter.archived ? "" : "1" })}>
    ${icon("archive")}Archived
  </button>`;
  return html`<${Section} title="Sessions" beside=${archive}>
    <div class="search">
      ${icon("search")}
      <input type="search" aria-label="Search sessions" placeholder="Search titles and content" value=${text} onInput=${typed(setText)} />
    </div>
    ${problem(error)}
    ${projects.map(([folder, group]) => html`<${Project} key=${folder} folder=${folder} sessions=${group} />`)}
    ${data && sessions.length === 0 && html`<${Nothing} filtered=${query.size > 0} />`}
    <div class="buttons">
      ${filter.before && html`<button type="button" onClick=${turnTo("")}>Newest sessions</button>`}
      ${data?.more && html`<button type="button" onClick=${turnTo(sessions.at(-1)?.id ?? "")}>Older sessions</button>`}
    </div>
  <//>`;
}
