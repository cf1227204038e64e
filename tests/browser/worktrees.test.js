// Sessions in worktrees: starting one, the inbox, and the offer at its end.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setUpAgents } from "./support/agents.js";
import { atBothSizes, button, card, checkView, gone, link, reply, see } from "./support/browser.js";

atBothSizes("Claude Code starts in a worktree, is listed under its project, and its work is shown before removal", async ({ world, open }) => {
  await setUpAgents(world, "claude");
  await world.must(["sh", "-c", "git init -qb main && git -c user.name=a -c user.email=a@example.com commit -qm one --allow-empty"]);
  await world.session({ title: "Tidy the docs" });
  world.spawn(["live", "--worktree=faster search", "--title", "Speed up search", "--", "cat"]);
  await world.daemon();
  const page = await open();
  await link(page, "New session").click();
  await page.getByRole("checkbox", { name: "Own worktree" }).check();
  await page.getByRole("textbox", { name: "First prompt" }).fill("[[run touch draft]] [[say Drafted.]]");
  await page.getByRole("textbox", { name: "Branch" }).fill("a..b");
  await button(page, "Start session").click();
  await see(page, "cannot name a worktree");
  await page.getByRole("textbox", { name: "Branch" }).fill("fix <b>login");
  await checkView(page);
  await button(page, "Start session").click();
  await card(page, "touch draft").waitFor();
  const { id, project } = (await world.json("ls")).find((session) => session.agent === "claude");

  const inbox = await open();
  await see(card(inbox, "touch draft"), "fix-<b>login");
  const group = inbox.locator(".project");
  for (const branch of ["main", "faster-search", "fix-<b>login"]) await see(group, branch);
  assert.deepEqual(await group.getByRole("heading").allInnerTexts(), ["project"]);
  await checkView(inbox);
  await inbox.close();

  await button(page, "Allow").click();
  await reply(page, "Drafted.");
  assert.deepEqual([world.read(`${project}/draft`), world.read("draft")], ["", undefined]);
  await world.live("stop", id);
  const offer = page.getByRole("group", { name: "Worktree" });
  await see(offer, "1 uncommitted file");
  await checkView(page);
  await button(offer, "Keep").click();
  await gone(offer);

  await button(page, "Session actions").click();
  await button(page, "Remove worktree").click();
  const dialog = page.getByRole("dialog");
  await see(dialog, "deletes 1 uncommitted file for good");
  await checkView(page);
  world.write(`${project}/later`, "");
  await button(dialog, "Remove worktree").click();
  await see(dialog, "was not removed");
  await see(dialog, "deletes 2 uncommitted files for good");
  await button(dialog, "Remove worktree").click();
  await see(page, "Removed the worktree and its branch");
  assert.equal(fs.existsSync(project), false);

  await button(page, "Resume").click();
  await page.getByRole("textbox", { name: "Message" }).waitFor();
  assert.equal(fs.existsSync(`${project}/.git`), true);
});
