// Remakes the manual's pictures from one session of the real Claude Code: `make pictures`.
// On Linux, install the fonts Inter, JetBrains Mono and Symbola first.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { button, link, newDevice, PHONE, see, visit } from "./support/browser.js";
import { showcase } from "./support/showcase.js";
import { REPOSITORY, until, World } from "./support/world.js";

const MAX_BYTES = 200_000;
const DESK = { viewport: { width: 1200, height: 856 }, deviceScaleFactor: 1.25, colorScheme: "light" };

async function save(subject, name) {
  const picture = await subject.screenshot({ path: path.join(REPOSITORY, "docs/pictures", name) });
  assert.ok(picture.length < MAX_BYTES, `${name} is ${picture.length} bytes`);
}

/** Draws a terminal's screen with the page's Terminal view, by printing it in a session of its own. */
async function saveScreen(t, screen, name) {
  const world = new World(t);
  const hideCursor = "\x1b[?25l";
  world.write("screen", hideCursor + screen.replace(/\n$/, ""));
  world.spawn(["live-pty", "--detached", "--", "sh", "-c", "cat screen; exec cat"]);
  const { id } = await until("the session", async () => (await world.json("ls"))[0]);
  const page = await visit(await newDevice(t, DESK), await world.live("url", id));
  await link(page, "Terminal").click();
  const grid = page.locator(".terminal-grid");
  await see(grid, "y allow");
  await grid.evaluate((element) => Object.assign(element.style, { padding: "8px 16px", boxSizing: "content-box" }));
  await save(grid, name);
}

test("the manual's pictures", async (t) => {
  const world = new World(t, "home/storefront");
  const session = await showcase(world, async ({ shows, tmux }) => {
    await shows("Math.round");
    await shows("y allow");
    await saveScreen(t, await tmux("capture-pane", "-p", "-e"), "popup.png");
  });
  const phone = { ...PHONE, viewport: { width: 390, height: 788 }, deviceScaleFactor: 1.5 };
  for (const [name, device] of Object.entries({ "page.png": DESK, "phone.png": phone })) {
    const page = await visit(await newDevice(t, device), await world.live("url", session.id));
    await see(page, "14 passed");
    await button(page, "Allow").click({ trial: true });
    await page.mouse.move(0, 0);
    await save(page, name);
  }
});
