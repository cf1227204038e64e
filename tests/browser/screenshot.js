// Remakes the README's picture: `cargo build && node tests/browser/screenshot.js`.
// On Linux, install the fonts Inter and JetBrains Mono first.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { button, newDevice, see, visit } from "./support/browser.js";
import { showcase } from "./support/showcase.js";
import { REPOSITORY, World } from "./support/world.js";

const MAX_BYTES = 250_000;
const DEVICE = { viewport: { width: 1200, height: 856 }, deviceScaleFactor: 1.4, colorScheme: "light" };

test("docs/pictures/page.png", async (t) => {
  const world = new World(t, "storefront");
  const { session } = await showcase(world);
  const page = await visit(await newDevice(t, DEVICE), await world.live("url", session.id));
  await see(page, "14 passed");
  await button(page, "Allow").click({ trial: true });
  await page.mouse.move(0, 0);
  const picture = await page.screenshot({ path: path.join(REPOSITORY, "docs/pictures/page.png") });
  assert.ok(picture.length < MAX_BYTES, `it is ${picture.length} bytes`);
});
