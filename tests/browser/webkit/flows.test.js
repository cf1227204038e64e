// The main flows in WebKit, with the real Claude Code.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { inTerminal, setUpAgents } from "../support/agents.js";
import { openKeyboard } from "../support/sight.js";
import { REPOSITORY, until, World } from "../support/world.js";
import { ENTER, openWebKit } from "./driver.js";

const MESSAGE = "[aria-label=Message]";

/** A test with a world, and a narrow window that is signed in as the owner. */
function webKitTest(name, body) {
  test(name, async (t) => {
    const world = new World(t);
    const page = await openWebKit(world);
    await page.resize(450, 800);
    try {
      await body(world, page);
    } catch (error) {
      t.diagnostic(await page.run(() => `${location.href} shows: ${document.body.innerText.slice(-2000)}`));
      throw error;
    }
  });
}

webKitTest("Claude Code is started, answered, reviewed, undone and found again", async (world, page) => {
  const model = await setUpAgents(world, "claude");
  await world.must(["git", "init", "-q"]);
  world.write("price.txt", "ten cents\n");
  await world.daemon();
  await page.goto(await world.live("url"));
  await page.click("a", "New session");
  await page.type("textarea", "[[run sed -i s/ten/nine/ price.txt]] [[say It is **cheaper** now.]]");
  await page.reload();
  await until("the models", () => page.run(() => document.querySelector("option[value=sonnet]") !== null));
  await page.click("button", "Start session");

  await page.click("button", "Review");
  await page.type("dialog input", "go ahead");
  await page.back();
  await page.find("article", "With your comment: go ahead");
  await page.click("button", "Review");
  await page.click(".rule-choice > summary");
  for (const [width, height] of [[844, 430], [450, 640]]) {
    await page.resize(width, height);
    await Promise.all([page.inSight("dialog pre"), page.inSight("dialog .primary")]);
  }
  assert.equal(world.read("price.txt"), "ten cents\n");
  await page.click("dialog .primary");
  await page.find(".markdown strong", "cheaper");
  assert.equal(world.read("price.txt"), "nine cents\n");
  await model.reached("go ahead");

  const picture = path.join(REPOSITORY, "shared/api/page/icons/icon-192.png");
  await page.run((base64) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([Uint8Array.fromBase64(base64)], "shot.png"));
    document.querySelector("textarea").dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, fs.readFileSync(picture, "base64"));
  await page.type(MESSAGE, "[[say Seen.]]");
  await page.reload();
  await page.find("canvas", "shot.png");
  await page.click("button", "Send");
  await page.find(".markdown", "Seen.");
  await model.reached("shot.png");

  await page.click("a", "Changes");
  await page.find(".added", "nine cents");
  await page.click("button", "Undo");
  await page.click("dialog button", "Undo 1 file");
  await until("the undo", () => world.read("price.txt") === "ten cents\n");

  await page.click("a", "Back to the inbox");
  await page.type("[type=search]", "seen");
  await page.click(".excerpt");
  await page.inSight(".row[aria-current]", "Seen.");
  await until("the mark", () => page.run(() => CSS.highlights.get("match")?.size));
  await page.back();
  await until("the query", () => page.run(() => document.querySelector("[type=search]")?.value === "seen"));
  await page.click("a", "Settings");
  await page.find("li", "This device");
});

webKitTest("the terminal takes keys, a question is answered, and a guest watches", async (world, page) => {
  const { session } = await inTerminal(world, "PS1='ready> ' live -- bash --norc");
  await page.goto(await world.live("url", session.id));
  await page.click("a", "Terminal");
  await page.find(".terminal", "ready>");
  await page.type(".keyboard textarea", `seq 1001 1040; echo typed > marker${ENTER}`);
  await until("the command to run", () => world.read("marker") === "typed\n");
  await page.find(".terminal", "1040");
  await page.run(openKeyboard, { height: 330 });
  await Promise.all([page.inSight(".cursor"), page.inSight(".keyboard textarea")]);
  await page.reload();

  const options = ["SQLite", "Redis"].map((label) => ({ label, description: "" }));
  const asked = await session.ask("AskUserQuestion", { questions: [{ question: "Which?", header: "Store", multiSelect: false, options }] });
  await page.click("label", "Redis");
  await page.click("button", "Send answer");
  assert.deepEqual((await asked.reply).decision.updatedInput.answers, { "Which?": "Redis" });

  const [shared] = await world.json("share", session.id);
  await page.goto(shared.link);
  await page.find(".composer", "You are watching");
  world.signalServer("SIGKILL");
  await session.emit([{ kind: "notice", text: "after the restart" }]);
  await page.find(".notice", "after the restart");
});
