// Trust levels and their scopes, in words.
/** @import { Scope, Trust } from "../types.js" */

/** @type {Record<Trust, {name: string, passes: string}>} */
export const LEVELS = {
  ask: { name: "Ask", passes: "only what a rule covers" },
  read: { name: "Read", passes: "reads inside the project" },
  edit: { name: "Edit", passes: "reads and edits inside the project" },
};

export const LEVEL_OPTIONS = Object.entries(LEVELS).map(([level, { name }]) => [level, name]);

/** @type {Record<Scope, {name: string, extent: string}>} */
export const SCOPES = {
  session: { name: "This session", extent: "for this session" },
  project: { name: "This project", extent: "for this project" },
  everywhere: { name: "Everywhere", extent: "everywhere" },
};

/** @type {(where: {project: string | null}) => Scope[]} */
export const scopesOf = ({ project }) => (project ? ["session", "project", "everywhere"] : ["session", "everywhere"]);
