// Sharing a session with a member of the hub, or with the team.
import { api } from "../core/api.js";
import { useFresh } from "../core/fresh.js";
import { html } from "../core/view.js";
import { attempt, problem } from "../ui/attempt.js";
import { Select } from "../ui/fields.js";
import { useHub } from "./choice.js";

const TEAM = "team";
const ROLES = [
  ["", "No access"],
  ["viewer", "Viewer"],
  ["commenter", "Commenter"],
];

/** @param {{session: string}} props */
export function SharedWith({ session }) {
  const [path, { data: hub }] = [`/sessions/${session}/members`, useHub()];
  /** @type {{data?: {members: {name: string, role: string}[]}, error?: string}} */
  const { data, error } = useFresh(path);
  if (!hub || !data) return problem(error);
  const roleOf = (/** @type {string} */ name) => data.members.find((member) => member.name === name)?.role ?? "";
  const rows = [TEAM, ...hub.members.map(({ name }) => name).filter((name) => name !== hub.member)].map((name) => {
    const label = name === TEAM ? "The whole team" : name;
    const set = (/** @type {string} */ role) =>
      attempt(role ? api("POST", path, { name, role }) : api("DELETE", `${path}/${encodeURIComponent(name)}`));
    const options = ROLES.map(([role, text]) => [role, !role && name !== TEAM && roleOf(TEAM) ? "As the team" : text]);
    return html`<li key=${name} class="level-setting member-role">
      <div class="entry"><b>${label}</b></div>
      <${Select} label=${`Role of ${label}`} value=${roleOf(name)} options=${options} onChange=${set} />
    </li>`;
  });
  return html`<ul class="list" aria-label="Members">${rows}</ul>
    <p class="muted">A commenter can send messages and allow requests, and so have commands run as you. For someone outside the team, make a link:</p>`;
}
