// Web Push for this device.
import { api, get } from "../core/api.js";
import { html, useEffect, useState } from "../core/view.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
import { SteadyButton } from "../ui/steady.js";

const SUPPORTED = "serviceWorker" in navigator && "PushManager" in window;

const subscription = async () => (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription();

async function turnOn() {
  // Ask first, while the tap still counts as a user gesture.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("This browser blocks notifications from live. Allow them in its site settings.");
  }
  await navigator.serviceWorker.register("/sw.js").catch((cause) => {
    throw new Error("Push needs a trusted certificate: use Tailscale, cloudflared or your own proxy.", { cause });
  });
  const { pushManager } = await navigator.serviceWorker.ready;
  const { key } = await get("/push");
  // A subscription made with another server's key would be refused.
  await (await subscription())?.unsubscribe();
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  await api("POST", "/push", made.toJSON());
}

async function turnOff() {
  await api("DELETE", "/push");
  await (await subscription())?.unsubscribe();
}

/** On only if the server has the subscription too. It drops one that is revoked or has expired. */
const isOn = async () => SUPPORTED && Boolean(await subscription()) && (await get("/push")).subscribed;

export function Notifications() {
  const [on, setOn] = useState(false);
  const { busy, error, run } = useAttempt();
  useEffect(() => void run(() => isOn().then(setOn)), []);
  const toggle = () => run(() => (on ? turnOff() : turnOn()).then(() => setOn(!on)));
  const hint = SUPPORTED
    ? "When a request opens or a turn ends, even with this page closed."
    : "This browser offers no push here.";
  return html`<${Section} title="Notifications">
    <ul class="list">
      <li>
        <div class="entry"><b id="notify">Notify this device</b><small>${hint}</small></div>
        <${SteadyButton} class="switch" role="switch" aria-labelledby="notify" aria-checked=${on}
          disabled=${!SUPPORTED} unready=${busy} onClick=${toggle} />
      </li>
    </ul>
    ${problem(error)}
    <p class="muted aside">
      <b>On an iPhone or iPad</b>, notifications need the installed app. In Safari, tap Share, then Add to Home Screen.
      Open live from there, paste a new link from <code>live phone</code>, and turn this on.
    </p>
  <//>`;
}
