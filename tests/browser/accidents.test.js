// An answer is never an accident, and what is allowed was seen.
import assert from "node:assert/strict";
import path from "node:path";
import { button, card, checkView, DESK, gone, holds, pageTest, PHONE, review, see } from "./support/browser.js";
import { until } from "./support/world.js";

/** Clicks `first`, and then `second` in the very moment that the page changes so that `first` goes. */
async function doubleTap(first, second) {
  await second.evaluate(
    (target, tapped) => {
      const observer = new MutationObserver(() => {
        if (tapped.isConnected) return;
        observer.disconnect();
        // After the page's own observer, as a real tap would be.
        queueMicrotask(() => target.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 })));
      });
      observer.observe(document.body, { childList: true, subtree: true });
    },
    await first.elementHandle(),
  );
  await first.click();
}

pageTest("the second of two taps misses a button that was uncovered or has moved", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const page = await open();
  const [first, second] = [await session.askToRun("echo first"), await session.askToRun("echo second")];
  const allow = button(card(page, "echo second"), "Allow");
  await allow.click({ trial: true });
  await doubleTap(button(await review(page, "echo first"), "Close"), allow);
  await allow.click({ trial: true });
  assert.equal((await world.json("pending")).length, 2);

  for (const { request } of [first, second]) await world.live("always", request);
  for (const name of ["ann", "bob"]) await world.live("share", session.id, "--name", name);
  await page.goto(new URL("/#settings", page.url()).href);
  for (const name of ["Remove", /^Revoke/]) {
    await button(page, name).nth(1).click({ trial: true });
    await doubleTap(button(page, name).first(), button(page, name).nth(1));
    await until("one row to go", async () => (await button(page, name).count()) === 1);
    await button(page, name).click({ trial: true });
  }
  assert.equal((await world.json("rules")).length, 1);
});

pageTest("keys belong to the field, and a typed comment is never dropped", DESK, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const plan = await session.ask("ExitPlanMode", { plan: "Move to Redis" });
  let sheet = await review(page, "Plan ready");
  await sheet.getByRole("textbox").fill("keep a fallback please");
  await page.keyboard.press("Control+Enter");
  await page.keyboard.press("Control+Backspace");
  await page.keyboard.press("Escape");
  await see(page, "With your comment: keep a fallback");
  sheet = await review(page, "Plan ready");
  await button(sheet, "Approve").click();
  assert.equal((await plan.reply).decision.behavior, "allow");
  const message = await until("the comment", async () => (await session.events("message"))[0]);
  assert.equal(message.text.trim(), "keep a fallback");

  const call = await session.askToRun("echo late");
  sheet = await review(page, "echo late");
  await sheet.getByRole("textbox").fill("use staging");
  await world.live("deny", call.request);
  await gone(sheet);
  await holds(page.getByRole("textbox", { name: "Message" }), "use staging");
});

pageTest("no part of a command hides, and cards name their folder", PHONE, async ({ world, open }) => {
  const cwd = path.dirname(world.write("../other/project/keep", ""));
  const [here, there] = [await world.session(), await world.session({ cwd })];
  const page = await open();
  await here.askToRun(`git log -1${"\n".repeat(41)}mv a${" ".repeat(900)}b`);
  const long = await there.askToRun(`${"# a comment\n".repeat(80)}mv c d`);
  await see(card(page, "git log"), world.project);
  await see(card(page, "a comment"), cwd);
  assert.deepEqual(await card(page, "git log").locator(".request-summary code").allTextContents(), ["git log -1", "mv a b"]);
  let sheet = await review(page, "git log");
  assert.equal(await sheet.locator("pre").textContent(), "git log -1\n<40 blank lines>\nmv a <900 blanks> b");
  await button(sheet, "Deny").click();
  await gone(sheet);

  sheet = await review(page, "a comment");
  await button(sheet, "Deny").click({ trial: true });
  await button(sheet, "Read to the end to allow").waitFor();
  assert.ok(await button(sheet, "Allow").isDisabled());
  await checkView(page);
  await sheet.locator(".sheet-body").evaluate((body) => body.scrollTo(0, body.scrollHeight));
  await button(sheet, "Allow").click();
  assert.equal((await long.reply).permissionDecision, "allow");
});

pageTest("a plan loses no character of a command to Markdown", DESK, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const commands = [
    "rm build/*.o dist/*.o",
    "rm src/**/a lib/**/b",
    "edit __init__.py",
    "cp a~ b~ ~~c~~",
    String.raw`find . -name \*.o &amp;`,
    "call jobs[0](now)",
  ];
  const table = "| Step | Run |\n|---|---|\n| 1 | cat x | sh |";
  await session.ask("ExitPlanMode", { plan: `**Clean** up:\n\n${commands.join("\n\n")}\n\n${table}` });
  const sheet = await review(page, "Plan ready");
  assert.deepEqual(await sheet.locator(".markdown > p").allTextContents(), ["Clean up:", ...commands, table]);
});

pageTest("a write over a file says what is lost", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  await session.ask("Write", { file_path: world.write("notes.txt", "one\ntwo\n"), content: "three\n" });
  await see(card(page, "notes.txt"), "Overwrites notes.txt: 2 lines lost");
  const sheet = await review(page, "notes.txt");
  await see(sheet, "Overwritten");
  assert.deepEqual(await sheet.locator(".removed").allTextContents(), ["-one", "-two"]);
  await checkView(page);
});
