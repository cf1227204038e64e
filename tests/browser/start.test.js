// Starting, resuming and handing off sessions, with the real Claude Code and Codex.
import assert from "node:assert/strict";
import path from "node:path";
import { setUpAgents } from "./support/agents.js";
import { act, button, card, checkView, DESK, gone, link, pageTest, PHONE, reply } from "./support/browser.js";
import { see, sendMessage, status } from "./support/browser.js";
import { until } from "./support/world.js";

const choose = (page, name, label) => page.getByRole("combobox", { name }).selectOption({ label });

pageTest("a phone starts Claude Code, resumes it and hands its work to Codex", PHONE, async ({ world, open }) => {
  const model = await setUpAgents(world, "claude", "codex");
  await world.daemon();
  const page = await open();
  await link(page, "New session").click();
  await choose(page, "Agent", "Claude Code");
  await page.getByRole("combobox", { name: "Model" }).selectOption("sonnet");
  await choose(page, "Effort", "low");
  assert.equal(await page.getByRole("checkbox", { name: "Skip permission prompts" }).isChecked(), false);
  await page.getByRole("textbox", { name: "First prompt" }).fill("Draft it [[run touch draft]] [[say Drafted.]]");
  await checkView(page);
  await button(page, "Start session").click();

  await card(page, "touch draft").waitFor();
  assert.equal(world.read("draft"), undefined);
  await button(page, "Allow").click();
  await reply(page, "Drafted.");
  assert.equal(world.read("draft"), "");
  await see(status(page), /sonnet/);
  await model.reached('"effort": "low"');
  assert.equal(await link(page, "Terminal").count(), 0);
  const first = page.url();

  await sendMessage(page, "/model");
  await page.getByRole("radio", { name: "Opus" }).first().check();
  await choose(page, "Effort", "high");
  await button(page.getByRole("dialog"), "Switch model").click();
  await see(page, "Effort is now high");

  await button(await act(page, "End session"), "End session").click();
  await button(page, "Resume").click();
  await sendMessage(page, "[[say The tests are still to write.]]");
  await reply(page, "The tests are still to write.");
  assert.equal(page.url(), first);
  assert.deepEqual(await page.locator(".markdown").allTextContents(), ["Drafted.", "The tests are still to write."]);

  const sheet = await act(page, "Hand off");
  await choose(sheet, "Agent", "Codex");
  await sheet.getByRole("textbox", { name: "What to do next" }).fill("[[run touch tested]] [[say Tested.]]");
  await checkView(page);
  await button(sheet, "Hand off").click();
  await link(page, "Handed off from Claude Code").waitFor();
  await button(card(page, "touch tested"), "Review").click();
  assert.equal(world.read("tested"), undefined);
  await button(page.getByRole("dialog"), "Allow").click();
  await reply(page, "Tested.");
  assert.equal(world.read("tested"), "");
  await model.reached("Drafted.", "/responses");

  await link(page, "Handed off from Claude Code").click();
  await link(page, "Handed off to Codex").waitFor();
  assert.equal(page.url(), first);
});

pageTest("a shell starts in a folder of the daemon's, and in no other", DESK, async ({ world, open }) => {
  const page = await open();
  await link(page, "New session").click();
  await see(page, "live daemon --dir");

  await world.daemon();
  await choose(page, "Agent", "Shell");
  await gone(page.getByRole("checkbox", { name: "Plan mode" }));
  await choose(page, "Folder", "Another folder in these…");
  await page.getByRole("textbox", { name: "Path" }).fill(world.root);
  await button(page, "Start session").click();
  await see(page.getByRole("alert"), "is not a folder within");
  await checkView(page);

  await page.getByRole("textbox", { name: "Path" }).fill(path.dirname(world.write("web site/index.html", "")));
  await button(page, "Start session").click();
  await page.getByRole("region", { name: "Terminal screen" }).click();
  await page.keyboard.type("echo here > marker\n");
  await until("the command to run", () => world.read("web site/marker") === "here\n");
});
