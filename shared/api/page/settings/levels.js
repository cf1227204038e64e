// The trust level that new sessions get: everywhere, and in each project.
import { api } from "../core/api.js";
import { useFresh } from "../core/fresh.js";
import { html } from "../core/view.js";
import { LEVEL_OPTIONS, LEVELS } from "../session/levels.js";
import { baseName } from "../text/format.js";
import { attempt, problem } from "../ui/attempt.js";
import { Select } from "../ui/fields.js";
import { Section } from "../ui/section.js";
import { Policies } from "./policies.js";
/** @import { Trust, TrustSettings } from "../types.js" */

/** @type {Record<string, string>} */
const SOURCES = { policy_file: "from its policy file", config: "from config.json" };

/** @param {{project?: string, trust: Trust, source: string}} props */
function Level({ project, trust, source }) {
  const name = project ? baseName(project) : "Everywhere";
  const set = (/** @type {Trust} */ level) =>
    attempt(api("POST", "/trust", { trust: level, project }), `Level ${LEVELS[level].name} ${project ? `for ${name}` : "everywhere"}`);
  const inherited = project && source !== "project" && source !== "policy_file";
  const origin = inherited ? "as everywhere" : SOURCES[source];
  return html`<li class="level-setting">
    <div class="entry"><b title=${project}>${name}</b><small>Passes ${LEVELS[trust].passes}${origin && `, ${origin}`}</small></div>
    <${Select} label=${project ? `Level for ${name}` : "Level everywhere"} value=${trust} options=${LEVEL_OPTIONS} onChange=${set} />
  </li>`;
}

export function Levels() {
  /** @type {{data?: TrustSettings, error?: string}} */
  const { data, error } = useFresh("/trust");
  const files = data ? [data.config, ...data.projects.map(({ policy }) => policy)].flatMap((file) => file ?? []) : [];
  // A file that only waits to be accepted says so in its own entry.
  const broken = data?.projects.filter(({ policy }) => policy?.accepted ?? true) ?? [];
  const mistakes = [...new Set([data, ...broken].flatMap((place) => place?.problem ?? []))];
  return html`<${Section} title="Trust levels">
      ${problem(error)}
      ${
        data &&
        html`<ul class="list">
          <${Level} trust=${data.trust} source=${data.source} />
          ${data.projects.map((project) => html`<${Level} key=${project.project} ...${project} />`)}
        </ul>`
      }
    <//>
    ${data && html`<${Policies} files=${files} mistakes=${mistakes} />`}`;
}
