// WebKitGTK, which has Safari's engine. Playwright drives only its own build of WebKit, so this speaks WebDriver.
import net from "node:net";
import { isInSight } from "../support/sight.js";
import { TIMEOUT_MS, until } from "../support/world.js";

export const ENTER = "\ue007";

async function freePort() {
  const server = net.createServer();
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Runs in the page. Gives the first element that is drawn, takes taps, and has this text or label. */
function findReady(selector, text) {
  const isReady = (element) => element.checkVisibility() && !element.matches(":disabled, [aria-disabled=true]");
  const hasText = (element) => `${element.ariaLabel} ${element.textContent}`.includes(text);
  return [...document.querySelectorAll(selector)].find((element) => isReady(element) && hasText(element));
}

/** Opens a window that ends with the world. */
export async function openWebKit(world) {
  const port = await freePort();
  const { DISPLAY, XAUTHORITY } = process.env;
  world.spawn(["WebKitWebDriver", `--port=${port}`], { env: { DISPLAY, XAUTHORITY, WEBKIT_DISABLE_COMPOSITING_MODE: "1" } });
  async function request(path, body) {
    const options = { method: body ? "POST" : "GET", body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, options).catch((cause) => {
      throw new Error(`${path} got no reply`, { cause });
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error} ${value.message}`);
    return value;
  }
  await until("WebKitWebDriver", () => request("/status").catch(() => false));
  const { sessionId } = await request("/session", { capabilities: {} });
  const command = (path, body) => request(`/session/${sessionId}${path}`, body);
  const run = (code, ...args) => command("/execute/sync", { script: `return (${code})(...arguments)`, args });
  const find = (selector, text = "") => until(`${selector} with “${text}”`, () => run(findReady, selector, text));
  const on = async (element, action, body) => command(`/element/${Object.values(await element)[0]}/${action}`, body);
  return {
    run,
    find,
    goto: (url) => command("/url", { url: url.trim() }),
    back: () => command("/back", {}),
    reload: () => command("/refresh", {}),
    /** Waits until the page is drawn at its new width, since a button that moves ignores taps. */
    async resize(width, height) {
      await command("/window/rect", { width, height });
      await until("the new width", () => run((wanted) => innerWidth === wanted, width));
      await run(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    },
    click: (selector, text) => on(find(selector, text), "click", {}),
    type: (selector, text) => on(find(selector), "value", { text }),
    inSight: (selector, text) => until(`${selector} to be in sight`, async () => run(isInSight, await find(selector, text))),
  };
}
