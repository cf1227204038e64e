// Loads views of the page in Chromium. Its arguments are a sign-in link, then an address and a selector for each view.
// For each it prints the milliseconds until the selector's element is drawn, and the bytes of the JavaScript heap.
import { launch } from "../../../tests/browser/support/chromium.js";

const TRIES = 5;

/**
 * Runs in the page, before its own scripts.
 * @param {string} selector
 */
function watchFor(selector) {
  const { document, requestAnimationFrame } = globalThis;
  globalThis.drawn = new Promise((resolve) => {
    // A task that is queued in a frame runs once that frame is painted.
    const check = () =>
      document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(check);
    requestAnimationFrame(check);
  });
}

const [link, ...views] = process.argv.slice(2);
const browser = await launch();
const device = await browser.newContext({ viewport: { width: 1280, height: 800 } });
const signIn = await device.newPage();
await signIn.goto(link);
await signIn.getByRole("button", { name: /^Waiting for approval/ }).waitFor();
await signIn.close();
while (views.length > 0) {
  const [address, selector] = views.splice(0, 2);
  const tries = [];
  while (tries.length < TRIES) {
    const page = await device.newPage();
    await page.addInitScript(watchFor, selector);
    await page.goto(new URL(address, link).href, { waitUntil: "commit" });
    await page.locator(selector).first().waitFor({ state: "attached" });
    tries.push(await page.evaluate(async () => [await globalThis.drawn, performance.memory.usedJSHeapSize]));
    await page.close();
  }
  console.log(...tries.sort(([one], [other]) => one - other)[TRIES >> 1]);
}
await browser.close();
