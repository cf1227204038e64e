// The page against the real Claude Code, in its own terminal.
import assert from "node:assert/strict";
import { inTerminal, setUpAgents } from "./support/agents.js";
import { button, checkView, DESK, gone, newDevice, pageTest, PHONE, visit } from "./support/browser.js";
import { card, link, reply, review, see, sendMessage, status } from "./support/browser.js";
import { until } from "./support/world.js";

async function startClaude(world, args = "") {
  const model = await setUpAgents(world, "claude");
  const terminal = await inTerminal(world, `live claude ${args}`);
  return { model, ...terminal };
}

async function answerEachWay(world, model, page) {
  const question = { question: "Which colour?", header: "Colour", multiSelect: false };
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  await sendMessage(
    page,
    `[[run touch allowed]] [[run echo x >> always]] [[run echo x >> always]] [[run touch denied]]
    [[tool AskUserQuestion ${JSON.stringify({ questions: [{ ...question, options }] })} ]] [[say All finished.]]`,
  );
  await see(page, "Delivered");

  await card(page, "touch allowed").waitFor();
  await sendMessage(page, "an aside");
  await sendMessage(page, "never mind");
  await button(page.locator(".bubble", { hasText: "never mind" }), "Withdraw").click();
  await see(page, "Withdrawn");

  let sheet = await review(page, "touch allowed");
  assert.equal(world.read("allowed"), undefined);
  await button(sheet, "Allow").click();
  sheet = await review(page, "echo x");
  assert.equal(world.read("allowed"), "");
  await button(sheet, "Always allow for this session").click();
  sheet = await review(page, "touch denied");
  assert.equal(world.read("always"), "x\nx\n");
  await sheet.getByRole("textbox").fill("that file is not wanted");
  await button(sheet, "Deny").click();
  assert.doesNotMatch(await model.reached("that file is not wanted", "an aside"), /never mind/);

  await page.getByRole("radio", { name: "Blue" }).check();
  await button(page, "Send answer").click();
  await model.reached(String.raw`\"Which colour?\"=\"Blue\"`);
  await reply(page, "All finished.");
  assert.equal(world.read("denied"), undefined);
  assert.deepEqual(await page.locator(".call-state > :first-child").allTextContents(), [
    "Allowed by owner",
    "Always allowed by owner",
    "Passed",
    "Denied by owner",
    "Answered by owner",
  ]);
  await checkView(page);
}

pageTest("a phone pairs through HTTPS, and answers Claude Code each way", PHONE, async ({ t, world }) => {
  const { model, shows } = await startClaude(world);
  const [route] = await world.json("phone", "--listen", "127.0.0.1:0");
  assert.match(route.link, /^https:/);
  // As a person does who has compared the fingerprint of live's own certificate.
  const page = await visit(await newDevice(t, { ...PHONE, ignoreHTTPSErrors: true }), route.link);
  await link(page, "Claude Code").click();
  await shows("❯");
  await answerEachWay(world, model, page);
  await link(page, "Terminal").click();
  await see(page.getByRole("region", { name: "Terminal screen" }), "All finished.");

  const [device] = await world.json("phone", "--list");
  await world.live("phone", "--revoke", device.id);
  await see(page, "This device was signed out");
});

pageTest("a desk answers Claude Code each way, outlasts the server, and steers", DESK, async ({ world, open }) => {
  const { session, model, shows } = await startClaude(world);
  const page = await open(session);
  await shows("❯");
  await answerEachWay(world, model, page);

  world.signalServer("SIGKILL");
  await world.live("send", session.id, "[[run touch meanwhile]] [[say Caught up.]]");
  await world.live("allow", (await until("the request", async () => (await world.json("pending"))[0])).request);
  await reply(page, "Caught up.");
  assert.equal(world.read("meanwhile"), "");
  assert.deepEqual(await page.locator(".markdown").allTextContents(), ["All finished.", "Caught up."]);

  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "shot.png", mimeType: "image/png", buffer: Buffer.from("pixels") });
  await button(page, /^Remove .*shot\.png/).waitFor();
  await page.getByRole("textbox", { name: "Message" }).fill("[[run touch never]]");
  await page.keyboard.press("Enter");
  await see(page, "Permission requested");
  const attached = (await session.events("message")).at(-1).text.match(/Attached: (.*)/)[1];
  assert.equal(world.read(attached), "pixels");
  await model.reached(attached);

  await button(page, "Stop").click();
  await gone(page.getByRole("article"));
  await see(status(page), "Idle");
  assert.equal(world.read("never"), undefined);

  await sendMessage(page, "/model");
  await page.getByRole("radio", { name: /haiku/i }).first().check();
  await checkView(page);
  await button(page.getByRole("dialog"), "Switch model").click();
  await until("the model to change", async () => /haiku/i.test((await world.json("ls"))[0].model));
  await see(status(page), /haiku/i);
});

pageTest("Claude Code's plan is sent back with a comment, then approved", PHONE, async ({ world, open }) => {
  const { session, model } = await startClaude(world, "--permission-mode plan 'Make a plan'");
  const page = await open(session);
  // Claude Code shows the plan that is in the file whose name it has told the model.
  const [file] = (await model.reached("/.claude/plans/")).match(/[\w/-]+\/\.claude\/plans\/[\w-]+\.md/);
  world.write(file, "# One");
  await reply(page, "done");
  await sendMessage(page, "[[tool ExitPlanMode {} ]] [[tool ExitPlanMode {} ]]");
  let sheet = await review(page, "One");
  await see(status(page), "Plan mode");
  await sheet.getByRole("textbox", { name: "Comment" }).fill("add a way back");
  world.write(file, "# Two");
  await button(sheet, "Send back").click();
  await model.reached("add a way back");
  sheet = await review(page, "Two");
  await sheet.getByRole("textbox", { name: "Comment" }).fill("start with the tests");
  await button(sheet, "Approve").click();
  await model.reached("User has approved", "start with the tests");
  await gone(page.getByText("Plan mode", { exact: true }));
});
