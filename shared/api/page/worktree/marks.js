// Which project and branch a session is in.
import { html } from "../core/view.js";
import { visible } from "../text/visible.js";
import { icon } from "../ui/icon.js";
/** @import { Session } from "../types.js" */

/**
 * The folder that a session is listed under. All worktrees of a repository share it.
 * @param {Session} session
 */
export const mainProject = ({ worktree, project, cwd }) => worktree?.main ?? project ?? cwd;

/** @param {Pick<Session, "project" | "worktree" | "branch">} session */
export const branchMark = ({ project, worktree, branch }) =>
  (branch || worktree) &&
  html`<span class=${worktree ? "branch own" : "branch"} title=${worktree ? `In the worktree ${project}` : "In the main checkout"}>
    ${icon("git-branch")}<span class="screen-reader-only">${worktree ? "Worktree on" : "On"} </span>${visible(branch ?? "detached HEAD")}
  </span>`;
