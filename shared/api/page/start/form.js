// The choices that start a session, which this browser remembers for the next one.
import { api, explain, machine } from "../core/api.js";
import { useDraft } from "../core/drafts.js";
import { useOnce } from "../core/fresh.js";
import { me } from "../core/identity.js";
import { go } from "../core/router.js";
import { recall, remember } from "../core/storage.js";
import { html, useState } from "../core/view.js";
import { Effort, useCatalog } from "../session/catalog.js";
import { LEVEL_OPTIONS } from "../session/levels.js";
import { isWithin, randomId } from "../text/format.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice, Select, TextField } from "../ui/fields.js";
import { SteadyButton } from "../ui/steady.js";
import { Folder } from "./folder.js";
import { WorktreeFields } from "./worktree.js";
/** @import { Session } from "../types.js" */

/** @typedef {{name: string, label: string, accounts: string[], headless: boolean}} Agent */

const SHELL = "shell";
/** Stands for the agent that suits a local model, so it has no default model. */
const AUTO = "auto";
/** An agent can take a while to start, or to say that it is not signed in. */
const START_TIMEOUT_MS = 90_000;

/**
 * @param {string} path
 * @param {object} [body]
 * @param {{view?: string, key?: string}} [options] `view` is the part of the session to show
 */
export async function start(path, body, { view = "", key } = {}) {
  const { session } = await api("POST", path, body, { timeout: START_TIMEOUT_MS, key });
  go(`/s/${session.id}${view}`);
}

/** @type {(wanted: string | undefined, known: string[]) => string} */
const pick = (wanted, known) => known.find((value) => value === wanted) ?? known[0] ?? "";

/**
 * @param {string} agent
 * @param {string} account
 * @param {string} wanted
 */
function useModel(agent, account, wanted) {
  const query = new URLSearchParams(account ? { agent, account } : { agent });
  const { models: listed, loading, error } = useCatalog(agent && agent !== SHELL ? `/models?${query}` : null);
  const models = new Map(agent === AUTO ? [] : [["", "Default"]]);
  // Keep the remembered model as an option while the list is loading.
  if (wanted && (loading || error)) models.set(wanted, wanted);
  for (const { id, label } of listed) models.set(id, label);
  const model = pick(wanted, [...models.keys()]);
  let note = error ? explain(error) : loading && listed.length === 0 && "Asking for its models…";
  if (models.size === 0) note ||= "No local server or endpoint lists a model.";
  return { model, models: [...models], efforts: listed.find(({ id }) => id === model)?.efforts ?? [], note };
}

/** @param {Session} [source] the session whose work is handed off */
export function useStartForm(source) {
  const { data, error: unavailable } = useOnce(me.value?.can_start ? "/start" : null);
  const { busy, error, run } = useAttempt();
  const [last] = useState(() => recall("start") ?? {});
  const blank = source ? { folder: source.cwd } : { ...last, folder: undefined };
  const [form, setForm, dropForm] = useDraft(source ? `handoff.${source.id}` : `start${machine.id}`, blank);
  const set = (/** @type {string} */ name) => (/** @type {unknown} */ value) => setForm({ [name]: value });

  /** @type {{folders: string[], agents: Agent[]}} */
  const { folders, agents: all } = data ?? { folders: [], agents: [] };
  const agents = all.filter(({ name }) => !source || name !== SHELL);
  const folder = form.folder ?? (last.folder?.startsWith("~") || isWithin(last.folder ?? "", folders) ? last.folder : folders[0]);
  const isAnother = (/** @type {Agent} */ { name }) => name !== source?.agent && name !== AUTO;
  const chosen = agents.find(({ name }) => name === form.agent) ?? agents.find(isAnother) ?? agents[0];
  const { name: agent = "", accounts = [], headless = false } = chosen ?? {};
  const account = pick(form.account, ["", ...accounts]);
  const { model, models, efforts, note } = useModel(agent, account, agent === form.agent ? form.model : "");
  const effort = pick(form.effort, ["", ...efforts]);
  const prompt = agent === SHELL ? "" : form.prompt;
  const gated = agent !== SHELL && !(headless && form.skip);
  const trust = (gated && form.trust) || undefined;

  const submit = () =>
    run(async () => {
      const choices = { folder, agent, account, model, effort };
      const switches = { plan: headless && Boolean(form.plan), skip_permissions: headless && Boolean(form.skip) };
      const worktree = { worktree: Boolean(form.worktree), worktree_name: form.worktree_name };
      const body = { ...choices, ...switches, ...worktree, trust, prompt, handoff: source?.id };
      // The key is in the draft, so a retry starts no second session even after a reload.
      const request = JSON.stringify(body);
      const key = form.sent?.request === request ? form.sent.key : randomId();
      setForm({ sent: { request, key } });
      await start("/sessions", body, { view: agent === SHELL ? "#terminal" : "", key });
      remember("start", choices);
      dropForm();
    });

  const promptField = html`<${TextField} tag="textarea" label=${source ? "What to do next" : "First prompt"}
    rows="4" placeholder="Optional" value=${prompt} onChange=${set("prompt")} />`;
  const switches = html`<${Choice} type="checkbox" label="Plan mode" hint="The agent changes nothing until you approve its plan."
      checked=${form.plan} onChange=${() => set("plan")(!form.plan)} />
    <${Choice} type="checkbox" label="Skip permission prompts" hint="Its tools run without asking you."
      checked=${form.skip} onChange=${() => set("skip")(!form.skip)} />`;
  const fields = data
    ? html`<${Folder} roots=${folders} value=${folder} onChange=${set("folder")} />
        <div class="side-by-side">
          <${Select} label="Agent" value=${agent} options=${agents.map(({ name, label }) => [name, label])}
            onChange=${(/** @type {string} */ name) => setForm({ agent: name, account: "", model: "", effort: "" })} />
          ${accounts.length > 0 && html`<${Select} label="Account" value=${account} options=${["", ...accounts].map((name) => [name, name || "Default"])} onChange=${set("account")} />`}
          ${agent !== SHELL && html`<${Select} label="Model" value=${model} options=${models} onChange=${(/** @type {string} */ id) => setForm({ agent, model: id })} />`}
          <${Effort} levels=${efforts} value=${effort} unset="Default" onChange=${set("effort")} />
          ${gated && html`<${Select} label="Trust level" value=${trust ?? ""} options=${[["", "As the project"], ...LEVEL_OPTIONS]} onChange=${set("trust")} />`}
        </div>
        ${note && html`<p class="muted" role="status">${note}</p>`} ${agent !== SHELL && promptField} <${WorktreeFields} form=${form} onChange=${setForm} /> ${headless && switches}`
    : problem(unavailable);
  const footer = html`${problem(error)}
    <div class="buttons">
      <${SteadyButton} type="submit" class="primary" disabled=${busy || !agent}>${busy ? "Starting…" : source ? "Hand off" : "Start session"}<//>
    </div>`;
  const place = headless && agent !== AUTO && folder ? { agent, folder } : undefined;
  return { fields, footer, submit, place };
}
