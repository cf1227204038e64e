// The agent's own task list.
import { html } from "../core/view.js";
import { visible } from "../text/visible.js";
import { Fold } from "../ui/fold.js";
import { icon } from "../ui/icon.js";
/** @import { Session, Task } from "../types.js" */

const STATUS = { pending: "To do", in_progress: "In progress", completed: "Done" };

/** @param {Task[]} tasks */
const countDone = (tasks) => tasks.filter(({ status }) => status === "completed").length;

/** For a list of sessions. @param {Session} session */
export const taskMark = ({ tasks }) =>
  tasks.length > 0 &&
  html`<span class="task-count" role="img" aria-label=${`${countDone(tasks)} of ${tasks.length} tasks done`}>
    ${icon("list-checks")}${countDone(tasks)}/${tasks.length}
  </span>`;

/** @param {{tasks: Task[]}} props */
export function Tasks({ tasks }) {
  if (tasks.length === 0) return null;
  const next = tasks.find(({ status }) => status === "in_progress") ?? tasks.find(({ status }) => status === "pending");
  const summary = html`${icon("list-checks")}<b>${countDone(tasks)} of ${tasks.length}</b>
    <span class="one-line">${next ? visible(next.text) : "All done"}</span>`;
  const list = () =>
    html`<ol tabindex="0" aria-label="Task list">
      ${tasks.map(
        ({ id, text, status }) => html`<li key=${id} class=${status}>
          <span class="task-state" role="img" aria-label=${STATUS[status]}>${status === "completed" && icon("check")}</span>${visible(text)}
        </li>`,
      )}
    </ol>`;
  return html`<section class="tasks" aria-label="Tasks"><div class="column"><${Fold} summary=${summary} content=${list} /></div></section>`;
}
