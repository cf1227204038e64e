// Asking less: levels, suggested rules, and the calls that passed.
import assert from "node:assert/strict";
import { atBothSizes, button, card, checkView, DESK, link, newDevice, pageTest, PHONE } from "./support/browser.js";
import { review, see, visit } from "./support/browser.js";
import { until } from "./support/world.js";

/** Fails, and does not hang, if the gate is still asking. */
async function decision({ reply }) {
  let settled;
  reply.then((value) => (settled = value));
  return (await until("the gate's decision", () => settled)).permissionDecision;
}

const levelOf = async (world, session) => (await world.json("info", session.id))[0].trust;
const offer = (within, text) => within.getByRole("group", { name: text });

atBothSizes("one tap takes the offered level, and what then passes is folded", async ({ world, open }) => {
  const file = world.write("src/a.txt", "one\n");
  world.write(".live/policy.json", JSON.stringify({ deny: ["Bash(curl *)"], allow: ["Bash(make *)"] }));
  const session = await world.session({ title: "Tidy up" });
  const page = await open();
  const first = await session.askToRun("ls src");
  const reads = offer(page, "stop asking about reads inside the project");
  await button(reads, "This project").click({ trial: true });
  await checkView(page);
  await button(reads, "This project").click();
  assert.equal(await decision(first), "allow");
  await see(page, "level Read for this project");
  await link(page.getByRole("main"), /Tidy up.*Read/).click();

  for (const command of ["cat src/a.txt", "wc -l src/a.txt | head -1"]) assert.equal(await decision(await session.askToRun(command)), "allow");
  assert.equal(await decision(await session.askToRun("curl example.com")), "deny");
  const timeline = page.getByRole("region", { name: "Timeline" });
  await see(timeline, "Denied by a rule");
  await see(timeline, "Bash(curl *)");
  assert.equal(await timeline.getByText("cat src/a.txt").count(), 0);
  await timeline.getByText("2 calls passed").click();
  const passed = timeline.locator(".group .row");
  await see(passed.first(), "cat src/a.txt");
  const reasons = (await session.events("permission_answer")).slice(1, 3).map(({ rule }) => rule.replaceAll("`", "").toLowerCase());
  assert.deepEqual((await passed.locator(".said").allTextContents()).map((text) => text.toLowerCase()), reasons);

  const mixed = await session.askToRun("echo 😀 && ./deploy now | tail -1");
  await button(card(page, "deploy"), "Allow").click({ trial: true });
  assert.deepEqual(await page.locator(".open-part").allTextContents(), ["./deploy now"]);
  await checkView(page);
  let sheet = await review(page, "deploy");
  assert.deepEqual(await sheet.locator(".open-part").allTextContents(), ["./deploy now"]);
  await see(sheet.getByRole("list", { name: "Why it asks" }), "deploy");
  await checkView(page);
  await button(sheet, "Deny").click();
  assert.equal(await decision(mixed), "deny");

  const edit = await session.ask("Edit", { file_path: file, old_string: "one", new_string: "1" });
  sheet = await review(page, "a.txt");
  await button(offer(sheet, "reads and edits"), "This session").click({ trial: true });
  await checkView(page);
  await button(offer(sheet, "reads and edits"), "This session").click();
  assert.equal(await decision(edit), "allow");

  await button(page, "Trust level: Edit").click();
  await page.getByRole("radio", { name: /^Read/ }).check();
  await button(page, "Set level").click({ trial: true });
  await checkView(page);
  await button(page, "Set level").click();
  await button(page, "Trust level: Read").waitFor();
  assert.equal(await levelOf(world, session), "read");
  await world.live("stop", session.id);
  await see(timeline, /Ended.*2 calls passed, 3 asked/);

  await page.goto(new URL("/#settings", page.url()).href);
  assert.equal(await page.getByRole("combobox", { name: "Level for project" }).inputValue(), "read");
  for (const text of ["Bash(curl *)", "Bash(make *)", "live rules accept"]) await see(page.getByRole("region", { name: "Policy files" }), text);
  await checkView(page);
  for (const [name, level] of [["Level everywhere", "Read"], ["Level for project", "Edit"]]) {
    await page.getByRole("combobox", { name }).selectOption({ label: level });
    await see(page.locator(".toasts"), `Level ${level}`);
  }
  assert.equal(await levelOf(world, await world.session()), "edit");
  assert.equal(await levelOf(world, await world.session({ cwd: world.env.TMPDIR })), "read");
});

pageTest("a call that keeps being allowed suggests its rule", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  for (const name of ["cart", "tax", "user"]) await world.live("allow", (await session.askToRun(`npm test -- ${name}`)).request);
  const fourth = await session.askToRun("npm test -- order");
  const suggestion = offer(page, /You keep allowing this.*npm test/);
  await button(suggestion, "Everywhere").click({ trial: true });
  await checkView(page);
  await button(suggestion, "Everywhere").click();
  assert.equal(await decision(fourth), "allow");
  assert.equal(await decision(await session.askToRun("npm test -- login")), "allow");
  await page.goto(new URL("/#settings", page.url()).href);
  await see(page.getByRole("region", { name: "Rules" }), /Everywhere · owner/);
});

pageTest("a guest is offered nothing, and no mark of a masked command", DESK, async ({ t, world }) => {
  const session = await world.session();
  await world.live("trust", "read", "--session", session.id);
  const [shared] = await world.json("share", session.id, "--role", "commenter");
  const page = await visit(await newDevice(t, DESK), shared.link);
  const replies = [];
  page.on("response", (response) => response.text().then((text) => replies.push(text), () => {}));
  const secret = await session.askToRun("./login --password swordfish-4711 && ls && ./deploy");
  await see(card(page, "[masked]"), "you can watch");
  assert.equal(await page.locator(".open-part, .reasons").count(), 0);
  await world.live("deny", secret.request);

  await session.askToRun("ls && touch new");
  await see(page.locator(".open-part"), "touch new");
  assert.equal(await button(page, /This session|Everywhere|Trust level/).count(), 0);
  await see(page, "Trust level: Read");
  await until("a reply with the request", () => replies.some((text) => text.includes("[masked]")));
  assert.doesNotMatch(replies.join(), /swordfish/);
});
