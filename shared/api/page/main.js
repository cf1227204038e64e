// Signs in, then shows the view that the address names.
import { token } from "./core/api.js";
import { useCell } from "./core/cell.js";
import { me, signIn, takeSecret } from "./core/identity.js";
import { sleep } from "./core/updates.js";
import { html, render } from "./core/view.js";
import { App } from "./ui/app.js";
import { Connecting, SignedOut } from "./ui/signed-out.js";
import { fitToViewport } from "./ui/viewport.js";

const RETRY_MS = 2000;
const root = document.getElementById("app") ?? document.body;

const Page = () => (useCell(me) ? html`<${App} key=${token.value} />` : html`<${SignedOut} onLink=${enter} />`);

/** @param {URLSearchParams} secret */
async function enter(secret) {
  try {
    await signIn(secret);
    render(html`<${Page} />`, root);
  } catch {
    render(html`<${Connecting} />`, root);
    sleep(RETRY_MS).then(() => enter(secret));
  }
}

// A link that differs from the open page in its fragment alone loads nothing.
addEventListener("hashchange", () => /^#(code|token)=/.test(location.hash) && location.reload());
// `live open` may sign in another tab while this one waits.
addEventListener("storage", ({ key, newValue }) => key === "live.token" && newValue && !me.value && location.reload());

fitToViewport();
enter(takeSecret());
