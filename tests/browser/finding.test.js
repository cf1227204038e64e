// Finding a session, a place in it, and who or what can get in.
import assert from "node:assert/strict";
import path from "node:path";
import { setUpAgents } from "./support/agents.js";
import { act, button, card, checkView, gone, holds, inSight, link, pageTest, PHONE } from "./support/browser.js";
import { modelsListed, review, see, shot } from "./support/browser.js";
import { until } from "./support/world.js";

const marked = (page) => page.evaluate(() => [...(CSS.highlights.get("match") ?? [])].map(String));

pageTest("what waits or runs comes first, however many newer sessions there are", PHONE, async ({ world, open }) => {
  const [waiting, running] = [await world.session({ title: "Waits" }), await world.session({ title: "Runs" })];
  await waiting.askToRun("make");
  await world.must(["sh", "-c", 'for n in $(seq 52); do live --title "Job $n" -- true; done'], { env: { LIVE_CHECKPOINTS: "0" } });
  const page = await open();
  const titles = page.getByRole("region", { name: "Sessions" }).locator("li b");
  const startsWith = (...wanted) => until(`${wanted} first`, async () => `${await titles.allTextContents()}`.startsWith(`${wanted},`));
  await startsWith("Waits", "Runs", "Job 52");
  await shot(page, "running-first");
  await world.live("stop", running.id);
  await see(page.getByRole("link", { name: /^Runs/ }), "Ended");
  await startsWith("Waits", "Runs", "Job 52");
  await button(page, "More sessions").click();
  await startsWith("Job 4", "Job 3", "Job 2");
});

pageTest("a search result opens at its match, marked, and Back keeps the query", PHONE, async ({ world, open }) => {
  const session = await world.session({ title: "Long" });
  const filler = (from) => Array.from({ length: 400 }, (_, index) => ({ kind: "reply", text: `Step ${from + index}` }));
  const output = `${"ok\n".repeat(200)}error: the flange is loose\n${"ok\n".repeat(20)}`;
  await session.emit([
    ...filler(0),
    { kind: "reply", text: "It was the **Tokenizer**." },
    ...filler(400),
    { kind: "tool_call", call: "c1", tool: "Bash", summary: "make check", input: { command: "make check" } },
    { kind: "tool_result", call: "c1", ok: true, text: output },
    ...filler(800),
  ]);
  const page = await open();
  const search = page.getByRole("searchbox");
  await search.fill("tokenizer");
  await link(page, /Long.*Tokenizer/).click();
  await inSight(page.locator(".markdown").getByText("Tokenizer"));
  await until("the mark", async () => `${await marked(page)}` === "Tokenizer");
  await shot(page, "match");
  await checkView(page);
  await session.emit([{ kind: "reply", text: "The newest." }]);
  await button(page, "Jump to latest").click();
  await inSight(page.getByText("The newest."));
  await page.goBack();
  await holds(search, "tokenizer");

  await search.fill("flange");
  await link(page, /Long.*flange/).click();
  await until("the mark in a folded result", async () => `${await marked(page)}` === "flange");
  await shot(page, "match-result");
  const isShown = () => {
    const [range] = CSS.highlights.get("match");
    const { x, y, height } = range.getBoundingClientRect();
    return document.elementFromPoint(x + 1, y + height / 2) === range.startContainer.parentElement;
  };
  await until("the mark to be in sight", () => page.evaluate(isShown));
  await link(page, "Back to the inbox").click();
  await holds(search, "flange");
});

pageTest("Settings tells devices, links and rules apart, and an owner can try a link", PHONE, async ({ world, open }) => {
  const [cart, search] = [await world.session({ title: "Cart" }), await world.session({ title: "Search" })];
  await open();
  const page = await open();
  for (const session of [cart, search]) {
    const { reply } = await session.askToRun("make check");
    await button(await review(page, "make check"), "Always allow for this session").click();
    await Promise.all([reply, gone(page.getByRole("article"))]);
  }
  await (await cart.askToRun("make check")).reply;
  const [[shared]] = [await world.json("share", cart.id), await world.json("share", search.id)];

  await page.goto(shared.link);
  await see(page, "You see what guest sees");
  await shot(page, "trying");
  await checkView(page);
  for (const reload of [() => button(page, "Back to your own view").click(), () => page.reload()]) {
    await reload();
    await button(page, "Session actions").waitFor();
  }

  await page.goto(new URL("/#settings", page.url()).href);
  const row = (region, text) => page.getByRole("region", { name: region }).getByRole("listitem").filter({ hasText: text });
  await see(row("Rules", "Session Cart"), /Used (just now|1)/);
  await see(row("Rules", "Session Search"), "Never used");
  await see(row("Devices and links", "of Cart"), /^Used/);
  await see(row("Devices and links", "of Search"), "Never used");
  await see(row("Devices and links", "This device"), /\(2\)$/);
  await row("Devices and links", "of Search").scrollIntoViewIfNeeded();
  await shot(page, "settings");
  await checkView(page);
});

pageTest("Resume and Hand off are offered only where they work, and a folder may start with ~", PHONE, async ({ world, open }) => {
  await setUpAgents(world, "codex");
  world.env.HOME = world.root;
  await world.daemon();
  const outside = await world.session({ cwd: path.dirname(world.write("../elsewhere/file", "")) });
  const page = await open(outside);
  await button(page, "Session actions").click();
  await button(page, "Share").waitFor();
  assert.equal(await button(page, "Hand off").count(), 0);

  await page.goto(new URL("/#new", page.url()).href);
  await page.getByRole("combobox", { name: "Folder" }).selectOption({ label: "Another folder in these…" });
  await page.getByRole("textbox", { name: "Path" }).fill("~/project");
  await modelsListed(page);
  await button(page, "Start session").click();
  await button(await act(page, "End session"), "End session").click();
  await see(page, "This session has ended");
  assert.deepEqual((await world.json("ls")).map(({ cwd }) => cwd).sort(), [outside.cwd, world.project]);
  assert.equal(await button(page, "Resume").count(), 0);
  const sheet = await act(page, "Hand off");
  await modelsListed(sheet);
  await button(sheet, "Hand off").click();
  await link(page, "Handed off from Codex").waitFor();
});

pageTest("two requests that time out together are both reported", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  await Promise.all(["make one", "make two"].map((command) => session.askToRun(command, { env: { LIVE_APPROVAL_TIMEOUT: "3" } })));
  await Promise.all(["one", "two"].map((name) => see(page.locator(".receipt"), `Timed out: make ${name}`)));
  await see(card(page, "Timed out"), "these 2 calls did not run");
  await shot(page, "two-timed-out");
});
