// Nothing that is typed is lost, and nothing is done twice.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setUpAgents } from "./support/agents.js";
import { act, button, card, checkView, gone, holds, link, pageTest, PHONE, reply } from "./support/browser.js";
import { modelsListed, review, see, shot } from "./support/browser.js";
import { REPOSITORY, until } from "./support/world.js";

const PICTURE = fs.readFileSync(path.join(REPOSITORY, "shared/api/page/icons/icon-192.png"));
const messageBox = (page) => page.getByRole("textbox", { name: "Message" });
const thumbnail = (within, name) => within.getByRole("img", { name });
const attach = (page, name) => page.locator("input[type=file]").setInputFiles({ name, mimeType: "image/png", buffer: PICTURE });

/** The server carries out the next change at this address, but its reply never arrives. */
async function loseReply(page, address) {
  await page.route(address, async function lose(route) {
    if (route.request().method() === "GET") return route.fallback();
    await route.fetch();
    await route.abort();
    await page.unroute(address, lose);
  });
}

pageTest("a retry after a lost reply does nothing twice", PHONE, async ({ world, open }) => {
  await setUpAgents(world, "claude");
  await world.daemon();
  const page = await open();
  await link(page, "New session").click();
  const prompt = page.getByRole("textbox", { name: "First prompt" });
  await prompt.fill("[[say Once.]]");
  await page.reload();
  await holds(prompt, "[[say Once.]]");

  await loseReply(page, "**/api/sessions");
  await modelsListed(page);
  await button(page, "Start session").click();
  await see(page, "It is safe to try again");
  // Neither the page nor the server remembers the first try.
  world.signalServer("SIGKILL");
  await world.daemon();
  await page.reload();
  await modelsListed(page);
  await button(page, "Start session").click();
  await reply(page, "Once.");
  const [session, ...others] = await world.json("ls");
  assert.deepEqual(others, []);
  assert.equal((await world.json("log", session.id)).filter(({ kind }) => kind === "message").length, 1);

  async function pressTwice(address, control) {
    await loseReply(page, address);
    await control.click();
    await see(page, "It is safe to try again");
    await control.click();
  }
  const sheet = await act(page, "Share");
  await sheet.getByRole("textbox", { name: "Name" }).fill("reviewer");
  await pressTwice("**/shares", button(sheet, "Create link"));
  await see(sheet, "#token=");
  assert.equal(await button(sheet, "Revoke reviewer").count(), 1);
  await button(sheet, "Close").click();

  await messageBox(page).fill("[[run touch made]]");
  await button(page, "Send").click();
  await pressTwice("**/extend", button(page, "+30 min"));
  await gone(page.getByText("It is safe to try again"));
  assert.match(await page.getByRole("timer").textContent(), /^3[78]:/);

  await link(page, "Back to the inbox").click();
  await link(page, "New session").click();
  await holds(prompt, "");
});

pageTest("a comment and a question's choices outlive their view, and Back closes a sheet", PHONE, async ({ world, open }) => {
  const session = await world.session({ title: "Plan it" });
  const page = await open();
  const options = ["SQLite", "Redis"].map((label) => ({ label, description: "" }));
  const questions = ["Which store?", "Why?"].map((question, index) => ({ question, header: "Store", multiSelect: false, options: index ? [] : options }));
  const asked = await session.ask("AskUserQuestion", { questions });
  await page.getByRole("radio", { name: "Redis" }).check();
  await page.getByRole("textbox", { name: "Your answer" }).fill("it is there already");
  await link(page, "Settings").click();
  await page.goBack();
  await page.reload();
  await link(card(page, "Which store?"), "Plan it").click();
  await messageBox(page).waitFor();
  await button(page, "Send answer").click();
  assert.deepEqual((await asked.reply).decision.updatedInput.answers, { "Which store?": "Redis", "Why?": "it is there already" });

  const address = page.url();
  const plan = await session.ask("ExitPlanMode", { plan: "# Move to Redis" });
  const comment = page.getByRole("textbox", { name: "Comment" });
  await review(page, "Plan ready");
  await comment.fill("keep a fallback");
  for (const close of [() => page.goBack(), () => page.keyboard.press("Escape"), () => page.reload(), () => page.goBack()]) {
    await close();
    await gone(page.getByRole("dialog"));
    assert.equal(page.url(), address);
    await review(page, "Plan ready");
    await holds(comment, "keep a fallback");
  }

  await world.live("deny", plan.request);
  await holds(messageBox(page), "keep a fallback");
  // However many sheets were open, one step back leaves the session.
  await page.goBack();
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  await page.goForward();
  await holds(messageBox(page), "keep a fallback");
});

pageTest("an attachment outlives a change of view and a lost connection, and a draft its session", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  async function sent(count) {
    const { text } = await until("the message", async () => (await session.events("message"))[count - 1]);
    const [typed, file] = text.split("\nAttached: ");
    assert.deepEqual(fs.readFileSync(file), PICTURE);
    assert.equal(fs.readdirSync(`${world.env.LIVE_HOME}/attachments/${session.id}`).filter((name) => name.endsWith(".png")).length, count);
    return typed;
  }

  const upload = new Promise((resolve) => page.route("**/attachments?*", resolve, { times: 1 }));
  await attach(page, "slow.png");
  await see(page, "Uploading…");
  await messageBox(page).fill("typed during the upload");
  await link(page, "Terminal").click();
  await gone(messageBox(page));
  await (await upload).continue();
  await link(page, "Timeline").click();
  await thumbnail(page, "slow.png").waitFor();
  await button(page, "Send").click();
  assert.equal(await sent(1), "typed during the upload");

  await page.context().setOffline(true);
  await see(page, "Offline. What you see");
  await attach(page, "offline.png");
  await messageBox(page).fill("from the tunnel");
  await see(page, "Waits for the connection");
  await shot(page, "offline-attachment");
  await checkView(page);
  await button(page, "Send").click();
  await see(page, "Not sent yet");
  // The tab is closed before the connection is back.
  const [context, address] = [page.context(), page.url()];
  await page.close();
  await context.setOffline(false);
  const next = await context.newPage();
  await next.goto(address);
  assert.equal(await sent(2), "from the tunnel");

  await attach(next, "late.png");
  await messageBox(next).fill("one more thing");
  await world.live("stop", session.id);
  const draft = next.getByRole("region", { name: "Your draft" });
  await see(draft, "one more thing");
  await next.reload();
  await see(draft, "one more thing");
  await thumbnail(draft, "late.png").waitFor();
  await shot(next, "ended-draft");
  await checkView(next);
  await button(draft, "Discard").click();
  await gone(draft);
});

pageTest("a draft is stored for 30 days, unless it is huge", PHONE, async ({ world, open }) => {
  const page = await open(await world.session());
  const stored = () => page.evaluate(() => Object.keys(localStorage).filter((key) => key.includes("draft.")));
  await messageBox(page).fill("x".repeat(300_001));
  assert.deepEqual(await stored(), []);
  await messageBox(page).fill("kept");
  for (const [days, text] of [[29, "kept"], [31, ""]]) {
    await page.evaluate(([key, saved_at]) => {
      localStorage.setItem(key, JSON.stringify({ ...JSON.parse(localStorage.getItem(key)), saved_at }));
    }, [(await stored())[0], Date.now() - days * 24 * 3600 * 1000]);
    await page.reload();
    assert.equal(await messageBox(page).inputValue(), text);
  }
});
