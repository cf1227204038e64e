import assert from "node:assert/strict";
import { atBothSizes, button, checkView, DESK, gone, pageTest, review, see } from "./support/browser.js";
import { until } from "./support/world.js";

atBothSizes("the review sheet shows all that would run, and takes each answer", async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);

  const command = `sudo rm -rf build\u202e \u200b#${"x".repeat(3000)}\necho the-very-end`;
  const risky = await session.askToRun(command);
  await see(page, "Permission requested");
  assert.equal(await button(page, "Allow").count(), 0, "what the bar cuts short is not allowed from the bar");
  let sheet = await review(page, "High risk");
  const shown = command.replace("\u202e", "<U+202E>").replace("\u200b", "<U+200B>");
  assert.equal(await sheet.locator("pre").textContent(), shown);
  assert.match(await sheet.getByRole("list", { name: "Why it is High risk" }).textContent(), /sudo|root/i);
  await button(sheet, "Copy").click();
  await see(sheet, "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), command);
  await checkView(page);
  await sheet.getByRole("textbox").fill("use make clean");
  await sheet.locator(".sheet-body").focus();
  await page.keyboard.press("Control+Backspace");
  assert.match((await risky.reply).permissionDecisionReason, /Denied by owner: use make clean/);
  await see(page, "You answered: denied");

  const edit = await session.ask("Edit", {
    file_path: world.write("a.txt", "one\ntwo\n"),
    old_string: "two",
    new_string: "2",
  });
  sheet = await review(page, "a.txt");
  assert.deepEqual(await sheet.locator(".removed, .added").allTextContents(), ["-two", "+2"]);
  await checkView(page);
  await page.keyboard.press("Control+Enter");
  assert.equal((await edit.reply).permissionDecision, "allow");

  const content = Array.from({ length: 5000 }, (_, index) => `line ${index}\n`).join("");
  const write = await session.ask("Write", { file_path: `${world.project}/long.txt`, content });
  sheet = await review(page, "long.txt");
  assert.equal(await sheet.locator("pre").textContent(), content);
  await world.live("deny", write.request);
  await gone(sheet);
  await see(page, /Denied by owner: .*long\.txt/);
});

atBothSizes("Always shows its rule and offers a wider one, which can be removed", async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  await session.askToRun("npm test -- parser");
  const sheet = await review(page, "npm test");
  await button(sheet, "Always allow for this session").waitFor();
  await sheet.getByText("covers the command npm test -- parser").click();
  await sheet.getByRole("radio", { name: /npm test with its usual options/ }).check();
  await sheet.getByRole("radio", { name: "This project" }).check();
  await checkView(page);
  await button(sheet, "Always allow for this project").click();
  await see(page, "You answered: always allowed");

  const covered = await session.askToRun("npm test -- lexer");
  assert.equal((await covered.reply).permissionDecision, "allow");
  await see(page, "Passed");

  await page.goto(new URL("/#settings", page.url()).href);
  const rules = page.getByRole("region", { name: "Rules" });
  await see(rules, "npm test with its usual options");
  await checkView(page);
  await button(rules, "Remove").click();
  await see(rules, "No rules");
  await session.askToRun("npm test -- lexer");
  assert.equal((await world.json("pending")).length, 1);
});

atBothSizes("a request that arrives under a finger does not take its tap", async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const meant = await session.askToRun("echo meant");
  const next = await session.askToRun("echo other");
  await see(page, "1 of 2");
  await button(page, "Allow").click({ trial: true });

  // The tap lands in the very frame in which the second request takes the first one's place.
  await page.evaluate(() => {
    const observer = new MutationObserver(() => {
      const card = document.querySelector("article");
      if (!card?.textContent.includes("echo other")) return;
      observer.disconnect();
      card.querySelector(".primary").click();
      document.body.dataset.tapped = "yes";
    });
    observer.observe(document.body, { childList: true, subtree: true });
  });
  await world.live("allow", meant.request);
  await page.locator("body[data-tapped]").waitFor({ state: "attached" });
  await button(page, "Deny").click();
  assert.equal((await next.reply).permissionDecision, "deny");
});

pageTest("buttons that a late question pushes down ignore taps again", DESK, async ({ world, open }) => {
  const session = await world.session();
  const page = await open();
  const held = new Promise((resolve) => page.route("**/questions.js", resolve));
  const question = { question: "Why?", header: "Reason", multiSelect: false, options: [] };
  await session.ask("AskUserQuestion", { questions: [question] });
  await session.askToRun("echo below");
  await button(page, "Allow").click({ trial: true });
  await button(page, "Allow").evaluate((allow) => {
    new MutationObserver(() => (document.body.dataset.guarded = "yes")).observe(allow, { attributes: true });
  });
  await (await held).continue();
  await page.locator("body[data-guarded]").waitFor({ state: "attached" });
});

atBothSizes("questions take choices and free text, and a plan can be sent back", async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const options = (...labels) => labels.map((label) => ({ label, description: `About ${label}` }));
  const asked = await session.ask("AskUserQuestion", {
    questions: [
      { question: "Which store?", header: "Store", multiSelect: false, options: options("SQLite", "Redis") },
      { question: "Which checks?", header: "Checks", multiSelect: true, options: options("Lint", "Types", "Tests") },
    ],
  });
  await page.getByRole("radio", { name: "Redis" }).check();
  assert.ok(await button(page, "Send answer").isDisabled());
  await page.getByRole("checkbox", { name: "Tests" }).check();
  await page.getByRole("checkbox", { name: "Lint" }).check();
  await page.getByRole("textbox", { name: "Something else" }).last().fill("fuzzing");
  await button(page, "Send answer").click({ trial: true });
  await checkView(page);
  await button(page, "Send answer").click();
  const { answers } = (await asked.reply).decision.updatedInput;
  assert.deepEqual(answers, { "Which store?": "Redis", "Which checks?": "Lint, Tests, fuzzing" });

  const plan = await session.ask("ExitPlanMode", { plan: "# Move to Redis\n\n1. Add a **client**\n2. Switch over" });
  const sheet = await review(page, "Plan ready");
  await sheet.getByRole("heading", { name: "Move to Redis" }).waitFor();
  await checkView(page);
  await sheet.getByRole("textbox", { name: "Comment" }).fill("keep a fallback");
  await button(sheet, "Send back").click();
  assert.match((await plan.reply).decision.message, /keep a fallback/);
  await until("no request to be open", async () => (await world.json("pending")).length === 0);
});
