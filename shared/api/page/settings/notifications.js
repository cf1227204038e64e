// Web Push for this device, and a test of every channel.
import { api } from "../core/api.js";
import { html, useEffect, useState } from "../core/view.js";
import { IS_HUB } from "../hub/rights.js";
import { capitalised } from "../text/format.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
import { SteadyButton } from "../ui/steady.js";
import { SUPPORTED, isOn, turnOff, turnOn } from "./push.js";

/** Longer than the slowest channel may take. */
const TEST_TIMEOUT_MS = 45_000;

/** @typedef {{channel: string, outcome: "sent" | "skipped" | "failed", detail: string}} Result */

/** @param {string} text with commands in backticks */
const withCode = (text) => text.split("`").map((piece, index) => (index % 2 ? html`<code>${piece}</code>` : piece));

function Test() {
  const [results, setResults] = useState(/** @type {Result[]} */ ([]));
  const { busy, error, run } = useAttempt();
  async function test() {
    setResults([]);
    setResults((await api("POST", "/notify/test", undefined, { timeout: TEST_TIMEOUT_MS })).results);
  }
  const rows = results.map(
    ({ channel, outcome, detail }) => html`<li>
      <div class="entry"><b>${channel === "ntfy" ? channel : capitalised(channel)}</b><small>${withCode(detail)}</small></div>
      <span class=${`chip ${outcome === "failed" ? "danger" : outcome}`}>${capitalised(outcome)}</span>
    </li>`,
  );
  return html`<ul class="list notify-test" aria-label="Test of notifications" aria-live="polite">
      <li>
        <div class="entry">
          <b>Test</b><small>Add ntfy, Slack or Discord with <code>live notify</code>${IS_HUB && " on each machine"}.</small>
        </div>
        <${SteadyButton} class="small" unready=${busy} onClick=${() => run(test)}>${busy ? "Sending…" : "Send a test"}<//>
      </li>
      ${rows}
    </ul>
    ${problem(error)}`;
}

export function Notifications() {
  const [on, setOn] = useState(false);
  const { busy, error, run } = useAttempt();
  useEffect(() => void run(() => isOn().then(setOn)), []);
  const toggle = () => run(() => (on ? turnOff() : turnOn()).then(() => setOn(!on)));
  const hint = SUPPORTED
    ? "When an agent needs you or ends its turn, even with this page closed."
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
    <${Test} />
    <p class="muted aside">
      <b>On an iPhone or iPad</b>, notifications need the installed app. In Safari, tap Share, then Add to Home Screen.
      Open live from there, paste a new link from <code>${IS_HUB ? "live hub pair" : "live phone"}</code>, and turn this on.
    </p>
  <//>`;
}
