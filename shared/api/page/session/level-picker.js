// Changing the trust level of a running session.
import { api } from "../core/api.js";
import { useOnce } from "../core/fresh.js";
import { html, useState } from "../core/view.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Choice } from "../ui/fields.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { toast } from "../ui/toasts.js";
import { LEVELS, SCOPES, scopesOf } from "./levels.js";
/** @import { Scope, Session, Trust } from "../types.js" */

/** @param {{session: Session, onClose: () => void}} props */
export function LevelPicker({ session, onClose }) {
  const route = `/sessions/${session.id}/trust`;
  const trouble = useOnce(route).data?.problem;
  const [trust, setTrust] = useState(session.trust);
  const [scope, setScope] = useState(/** @type {Scope} */ ("session"));
  const { busy, error, run } = useAttempt();
  const save = () =>
    run(async () => {
      await api("POST", route, { trust, scope });
      toast(`Level ${LEVELS[trust].name} ${SCOPES[scope].extent}`);
      onClose();
    });
  const footer = html`${problem(error)}
    <div class="buttons"><${SteadyButton} type="submit" class="primary" unready=${busy}>Set level<//></div>`;
  return html`<${Sheet} title="Trust level" footer=${footer} onSubmit=${save} onClose=${onClose}>
    ${trouble && html`<p class="notice">${trouble}</p>`}
    <fieldset aria-label="Level">
      ${Object.entries(LEVELS).map(
        ([level, { name, passes }]) => html`<${Choice} type="radio" name="level" label=${name} hint=${`Passes ${passes}`}
          checked=${level === trust} onChange=${() => setTrust(/** @type {Trust} */ (level))} />`,
      )}
    </fieldset>
    <small>A level passes only what is proven. Credentials and High risk calls still ask.</small>
    <fieldset class="scopes">
      <legend>Holds for</legend>
      ${scopesOf(session).map(
        (other) => html`<${Choice} type="radio" name="scope" label=${SCOPES[other].name} checked=${other === scope} onChange=${() => setScope(other)} />`,
      )}
    </fieldset>
  <//>`;
}
