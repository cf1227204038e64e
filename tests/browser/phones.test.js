// Small screens, and a phone's keyboard.
import assert from "node:assert/strict";
import { inTerminal } from "./support/agents.js";
import { button, checkView, inSight, link, pageTest, PHONE, review, see, shot } from "./support/browser.js";
import { openKeyboard } from "./support/sight.js";
import { until } from "./support/world.js";

const ENTER = { key: "Enter", code: "Enter", windowsVirtualKeyCode: 13 };

/** Drives the browser's own input method, as a phone's keyboard does. */
async function inputMethod(page) {
  const browser = await page.context().newCDPSession(page);
  const compose = (text) => browser.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  return {
    async compose(word) {
      for (let length = 1; length <= word.length; length++) await compose(word.slice(0, length));
    },
    replace: compose,
    commit: (text) => browser.send("Input.insertText", { text }),
    async press(key) {
      for (const type of ["rawKeyDown", "keyUp"]) await browser.send("Input.dispatchKeyEvent", { type, ...key });
    },
  };
}

pageTest("a composed word reaches the terminal once, and before its Enter", PHONE, async ({ world, open }) => {
  const { session } = await inTerminal(world, "live -- sh -c 'echo ready; cat > typed'");
  const page = await open(session);
  await link(page, "Terminal").click();
  await page.getByRole("region", { name: "Terminal screen" }).getByText("ready").tap();
  const keyboard = await inputMethod(page);
  const lines = [];
  async function typed(line) {
    lines.push(`${line}\n`);
    await until(`the line ${line}`, () => world.read("typed").split("\n").length > lines.length);
    assert.equal(world.read("typed"), lines.join(""));
  }

  // Android sends Enter first, and commits the word afterwards.
  await keyboard.compose("git");
  await keyboard.commit("git ");
  await keyboard.compose("status");
  await keyboard.press(ENTER);
  await keyboard.commit("status");
  await typed("git status");

  await keyboard.compose("lss");
  await keyboard.replace("ls");
  await button(page, "Enter").tap();
  await typed("ls");
  // The keyboard knows nothing of that tap, so it goes on with the same word.
  await keyboard.replace("lspwd");
  await keyboard.commit("lspwd\n");
  await typed("pwd");

  await keyboard.compose("one");
  await button(page, "Tab").tap();
  // Backspace shortens the word that has gone out, and so must erase the Tab.
  await keyboard.replace("on");
  await keyboard.replace("ontwo");
  await keyboard.commit("ontwo");
  await keyboard.press(ENTER);
  await typed("onetwo");

  // This Enter chooses the word, and ends no line.
  await keyboard.compose("にほん");
  await keyboard.press({ ...ENTER, windowsVirtualKeyCode: 229 });
  await keyboard.commit("日本");
  await keyboard.commit("語");
  await keyboard.press(ENTER);
  await typed("日本語");
});

pageTest("the cursor and the message box stay in sight above the keyboard", PHONE, async ({ world, open }) => {
  const { session } = await inTerminal(world, "PS1='ready> ' live -- bash --norc");
  const page = await open(session);
  await link(page, "Terminal").click();
  const [screen, cursor] = [page.getByRole("region", { name: "Terminal screen" }), page.locator(".cursor")];
  const field = page.getByRole("textbox", { name: "Type into the terminal" });
  await screen.getByText("ready>").tap();
  await page.keyboard.type("seq 1001 1040\n");
  await see(screen, "1040");
  await page.evaluate(openKeyboard, { height: 400 });
  await Promise.all([cursor, field].map(inSight));

  await page.keyboard.insertText(`echo ${"long ".repeat(16)}end`);
  await see(screen, "long end");
  await inSight(cursor);
  await shot(page, "keyboard");
  // Safari also pans the page, to bring the field into view.
  await page.evaluate(openKeyboard, { height: 280, offsetTop: 300 });
  await Promise.all([cursor, field, button(page, "Esc")].map(inSight));
  await page.keyboard.press("Enter");
  await until("the start of the lines", () => screen.evaluate(({ scrollLeft }) => scrollLeft === 0));

  // Android shrinks the page itself. On its side, a phone has little left.
  await page.reload();
  await screen.getByText("ready>").last().tap();
  await page.setViewportSize({ width: 844, height: 170 });
  await Promise.all([cursor, field].map(inSight));
  await shot(page, "keyboard");

  await page.setViewportSize(PHONE.viewport);
  await link(page, "Timeline").click();
  await session.askToRun("npm test -- cart");
  const box = page.getByRole("textbox", { name: "Message" });
  await box.fill("one\ntwo\nthree\nfour");
  await page.evaluate(openKeyboard, { height: 330 });
  await Promise.all([box, button(page, "Send")].map(inSight));
  await shot(page, "keyboard-message");
  await page.evaluate(openKeyboard, { height: 740 });
  const sheet = await review(page, "npm test");
  await sheet.getByRole("textbox").tap();
  await page.evaluate(openKeyboard, { height: 380 });
  await Promise.all([sheet.getByRole("textbox"), button(sheet, "Deny")].map(inSight));
  await shot(page, "keyboard-review");
});

pageTest("Review keeps the command and the buttons in sight with its rule open", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  for (const viewport of [{ width: 844, height: 390 }, { width: 360, height: 560 }]) {
    await page.setViewportSize(viewport);
    // The second is also offered a level.
    for (const command of ["npm test -- parser --coverage", "ls -la src"]) {
      const { request } = await session.askToRun(command);
      const sheet = await review(page, command);
      await sheet.locator(".rule-choice > summary").click();
      await sheet.getByRole("radio", { name: "This project" }).check();
      assert.doesNotMatch(await sheet.innerText(), /Ls|Npm/, "a rule that starts with a command keeps its case");
      await shot(page, `rule-${command.split(" ")[0]}`);
      const buttons = ["Deny", "Always allow for this project", "Allow"].map((name) => button(sheet, new RegExp(`^${name}`)));
      await Promise.all([sheet.locator("pre"), ...buttons].map(inSight));
      await checkView(page);
      await world.live("deny", request);
    }
  }
});
