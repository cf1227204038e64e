import assert from "node:assert/strict";
import path from "node:path";
import { atBothSizes, button, card, checkView, DESK, gone, link, see } from "./support/browser.js";
import { until } from "./support/world.js";

atBothSizes("the inbox answers every session's requests in place", async ({ world, open, size }) => {
  const [first, second] = [await world.session({ title: "First job" }), await world.session({ title: "Second job" })];
  const page = await open();
  await see(page, "Nothing needs you right now");
  if (size === DESK) assert.equal(await link(page, "Inbox").getAttribute("aria-current"), "page");

  const build = await first.askToRun("make build");
  const deploy = await second.askToRun("make deploy", { cwd: world.root });
  const elsewhere = await second.askToRun("make clean");
  await see(card(page, "make clean"), /[0-8]:\d\d left/);
  await see(card(page, "make build"), "First job");
  assert.deepEqual(await page.locator(".request-summary small").allTextContents(), [`In ${world.root}`]);
  await until("the count in the title", async () => (await page.title()).startsWith("(3) "));
  await button(page, "Waiting for approval: 3").click();
  assert.equal(await page.locator("header").getByRole("link", { name: /job/ }).count(), 2);
  await checkView(page);
  await page.keyboard.press("Escape");

  await button(card(page, "make build"), "Allow").click();
  await see(page, "You answered: allowed");
  assert.equal((await build.reply).permissionDecision, "allow");
  await button(card(page, "make deploy"), "Deny").click();
  assert.equal((await deploy.reply).permissionDecision, "deny");

  await world.live("allow", elsewhere.request);
  await see(page, "Allowed by owner: make clean");
  await gone(page.getByRole("article"));
  await until("the count to go", async () => (await page.title()) === "Inbox · live");
});

atBothSizes("sessions are listed by project, searched, renamed, archived and deleted", async ({ world, open }) => {
  const other = path.dirname(world.write("../website/index.html", ""));
  const [parser, styles] = [await world.session(), await world.session({ title: "Styles", cwd: other })];
  await parser.emit([
    { kind: "prompt", text: "Fix the parser" },
    { kind: "reply", text: "It was the tokenizer." },
  ]);
  const page = await open();
  const list = page.getByRole("region", { name: "Sessions" });
  await list.getByRole("heading", { name: "website" }).waitFor();
  await list.getByRole("heading", { name: "project" }).waitFor();
  await link(list, /Fix the parser.*Working.*Unread/).waitFor();
  await checkView(page);

  await page.getByRole("searchbox").fill("tokenizer");
  await gone(link(list, "Styles"));
  await link(list, /Fix the parser.*It was the tokenizer/).click();
  await see(page, "It was the tokenizer.");
  await page.goBack();
  await page.getByRole("searchbox").fill("");
  await link(list, "Styles").waitFor();
  await gone(link(list, /Fix the parser.*Unread/));

  async function choose(title, action) {
    await button(page, `Actions for ${title}`).click();
    await button(list, action).click();
  }
  await choose("Styles", "Rename");
  await page.getByRole("textbox", { name: "Title" }).fill("Dark theme");
  await checkView(page);
  await page.keyboard.press("Enter");
  await choose("Dark theme", "End session");
  await button(page.getByRole("dialog"), "End session").click();
  await link(list, /Dark theme.*Ended/).waitFor();
  await choose("Dark theme", "Archive");
  await gone(link(list, "Dark theme"));
  await button(list, "Archived").click();
  await choose("Dark theme", "Delete");
  await button(page.getByRole("dialog"), "Delete").click();
  await see(page, "No session matches");
  assert.notEqual((await world.run(["live", "log", styles.id])).status, 0);
});
