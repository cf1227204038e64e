// The model picker.
import { api, explain } from "../core/api.js";
import { html, useState } from "../core/view.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice, TextField } from "../ui/fields.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { toast } from "../ui/toasts.js";
import { Effort, useCatalog } from "./catalog.js";
/** @import { Session } from "../types.js" */

/** Leaves out a suffix such as `[1m]`. @param {string | null} model */
const plain = (model) => model?.replace(/\[.*\]$/, "");

/** @param {{session: Session, onClose: () => void}} props */
export function ModelPicker({ session, onClose }) {
  const base = `/sessions/${session.id}`;
  const { models, loading, error: unlisted } = useCatalog(`${base}/models`);
  // Several aliases can stand for one model, and the last is the most specific.
  const inUse = models.find(({ id }) => id === session.model) ?? models.findLast(({ resolved }) => resolved && plain(resolved) === plain(session.model));
  const current = inUse?.id ?? session.model ?? "";
  const [{ name = current, level }, setWanted] = useState(/** @type {{name?: string, level: string}} */ ({ level: "" }));
  const setName = (/** @type {string} */ chosen) => setWanted({ name: chosen, level: "" });
  const { busy, error, run } = useAttempt();
  const choose = () =>
    run(async () => {
      if (name !== current || !level) await api("POST", `${base}/model`, { name });
      if (level) await api("POST", `${base}/effort`, { level });
      toast(`Switching to ${name}${level && ` with ${level} effort`}`);
      onClose();
    });
  // Only a headless agent's effort can be set from here.
  const levels = (session.headless && models.find(({ id }) => id === name)?.efforts) || [];
  const footer = html`<div class="side-by-side">
      <${TextField} label="Model name" required autocapitalize="off" spellcheck=${false} value=${name} onChange=${setName} />
      <${Effort} levels=${levels} value=${level} unset="Unchanged" onChange=${(/** @type {string} */ chosen) => setWanted({ name, level: chosen })} />
    </div>
    ${problem(error)}
    <div class="buttons"><${SteadyButton} type="submit" class="primary" unready=${busy}>Switch model<//></div>`;
  return html`<${Sheet} title="Model" footer=${footer} onSubmit=${choose} onClose=${onClose}>
    ${unlisted && problem(explain(unlisted))}
    ${!unlisted && models.length === 0 && html`<p class="muted">${loading ? "Asking the agent…" : "This agent lists no models."}</p>`}
    <fieldset aria-label="Models">
      ${models.map(
        ({ id, label }) => html`<${Choice} type="radio" name="model" label=${[label, id === current && html` <span class="chip">Current</span>`]} hint=${!label.toLowerCase().startsWith(id) && id}
          checked=${id === name} onChange=${() => setName(id)} />`,
      )}
    </fieldset>
  <//>`;
}
