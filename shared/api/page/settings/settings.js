import { html } from "../core/view.js";
import { OnMachine } from "../hub/choice.js";
import { IS_HUB } from "../hub/rights.js";
import { HubSettings } from "../hub/settings.js";
import { Screen } from "../ui/screen.js";
import { Devices } from "./access.js";
import { Levels } from "./levels.js";
import { Notifications } from "./notifications.js";
import { Rules } from "./rules.js";

const NO_MACHINE = html`<p class="muted">Levels and rules show here for a machine that is online, after <code>live hub allow all</code> on it.</p>`;

function Policy() {
  const sections = html`<${Levels} /><${Rules} />`;
  return IS_HUB ? html`<${OnMachine} label="Levels and rules of" fits=${() => true} otherwise=${NO_MACHINE}>${sections}<//>` : sections;
}

export const Settings = () =>
  html`<${Screen} title="Settings">
    <div class="scroller"><div class="column sections">
      <${Notifications} />${IS_HUB && html`<${HubSettings} />`}<${Policy} /><${Devices} />
      <p class="muted"><a href="/vendor/LICENSES.txt" target="_blank">Licences of this page's libraries</a></p>
    </div></div>
  <//>`;
