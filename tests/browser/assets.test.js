import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { link, pageTest, PHONE, reply } from "./support/browser.js";
import { REPOSITORY } from "./support/world.js";

const MAX_FIRST_LOAD_BYTES = 150_000;
const PAGE = path.join(REPOSITORY, "shared/api/page");

pageTest("the first load is under 150 KB, in one round of requests", PHONE, async ({ t, world, open }) => {
  const session = await world.session();
  await session.emit([{ kind: "reply", text: "Hello." }]);
  const page = await open(session);
  await reply(page, "Hello.");
  const files = await page.evaluate(() =>
    ["navigation", "resource"]
      .flatMap((type) => performance.getEntriesByType(type))
      .filter(({ name }) => !name.includes("/api/"))
      .map(({ name, encodedBodySize }) => ({ name, bytes: encodedBodySize })),
  );
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  t.diagnostic(`the first load is ${bytes} bytes`);
  assert.ok(files.every((file) => file.bytes > 0) && bytes < MAX_FIRST_LOAD_BYTES);

  const preloaded = await page.locator("link[rel=modulepreload]").evaluateAll((tags) => tags.map(({ href }) => href));
  const modules = files.map(({ name }) => name).filter((name) => name.endsWith(".js"));
  assert.deepEqual(modules.sort(), preloaded.sort());
  assert.doesNotMatch(modules.join(), /file-diff|terminal|highlight/, "these load when they are opened");
});

pageTest("every module is served, and so are the libraries' licences", PHONE, async ({ open }) => {
  const page = await open();
  const main = await page.locator("script[type=module]").evaluate(({ src }) => src);
  for (const file of fs.readdirSync(PAGE, { recursive: true }).filter((name) => /\/.*\.js$/.test(name))) {
    assert.ok((await page.request.get(new URL(file, main).href)).ok(), `assets.rs does not list ${file}`);
  }
  await link(page, "Settings").click();
  const licences = await page.request.get(await link(page, "Licences").evaluate(({ href }) => href));
  const named = [...(await licences.text()).matchAll(/^==== (.*) ====$/gm)].map(([, name]) => name);
  assert.deepEqual(named, ["preact", "htm", "marked", "@highlightjs/cdn-assets", "lucide-static"]);
});
