import { html } from "../core/view.js";
import { Screen } from "../ui/screen.js";
import { Devices } from "./access.js";
import { Levels } from "./levels.js";
import { Notifications } from "./notifications.js";
import { Rules } from "./rules.js";

export const Settings = () =>
  html`<${Screen} title="Settings">
    <div class="scroller"><div class="column sections">
      <${Notifications} /><${Levels} /><${Rules} /><${Devices} />
      <p class="muted"><a href="/vendor/LICENSES.txt" target="_blank">Licences of this page's libraries</a></p>
    </div></div>
  <//>`;
