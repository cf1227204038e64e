// What a browser sees before it is signed in.
import { useCell } from "../core/cell.js";
import { refusal } from "../core/identity.js";
import { go } from "../core/router.js";
import { html, useState } from "../core/view.js";
import { IS_HUB } from "../hub/rights.js";
import { problem } from "./attempt.js";
import { CopyButton } from "./copy.js";
import { typed } from "./fields.js";

const COMMAND = IS_HUB ? "live hub pair" : "live open";

export const Connecting = () =>
  html`<main class="signed-out">
    <span class="logo"></span>
    <h1>Offline</h1>
    <p role="status">live cannot be reached. This page keeps trying.</p>
  </main>`;

/** @param {{onLink: (secret: URLSearchParams) => void}} props */
export function SignedOut({ onLink }) {
  const [link, setLink] = useState("");
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const { pathname, hash } = new URL(link);
    const secret = new URLSearchParams(hash.slice(1));
    if (!secret.has("code") && !secret.has("token")) return refusal.set("That link holds no sign-in code.");
    go(pathname, { replace: true });
    onLink(secret);
  }
  // An app on an iPhone's Home Screen has no address bar, and shares nothing with Safari.
  return html`<main class="signed-out">
    <span class="logo"></span>
    <h1>Not signed in</h1>
    ${problem(useCell(refusal))}
    <p>On ${IS_HUB ? "a computer that has joined this hub" : "the computer where your agents run"}, type:</p>
    <div class="command"><code>${COMMAND}</code><${CopyButton} text=${COMMAND} /></div>
    <p class="muted">${IS_HUB ? "If you are new here, ask an admin for an invitation." : html`For a phone, run <code>live phone</code> and scan the code.`}</p>
    <form class="inline" onSubmit=${submit}>
      <input type="url" required aria-label="Sign-in link" placeholder="Or paste a sign-in link" value=${link}
        onInput=${typed(setLink)} />
      <button>Sign in</button>
    </form>
  </main>`;
}
