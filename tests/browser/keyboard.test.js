// What the page does in place of the agent's keyboard, against the real Claude Code.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setUpAgents } from "./support/agents.js";
import { button, checkView, DESK, gone, holds, link, pageTest, PHONE } from "./support/browser.js";
import { reply, see, sendMessage, status } from "./support/browser.js";
import { REPOSITORY, until } from "./support/world.js";

const box = (page) => page.getByRole("textbox", { name: "Message" });
const option = (page, name) => page.getByRole("option", { name });
const tool = (name, input) => `[[tool ${name} ${JSON.stringify(input)} ]]`;

async function pickUpPlainConversation(page) {
  await link(page, "New session").click();
  await see(page, "Begun without live");
  await checkView(page);
  await button(page, "Resume [[say Begun at the desk.]]").click();
  await reply(page, "Begun at the desk.");
  await button(status(page), "Plan").waitFor();
}

async function completeByTouch(page, model) {
  await box(page).pressSequentially("/");
  await option(page, /^\/compact/).waitFor();
  await checkView(page);
  await box(page).pressSequentially("gre");
  await option(page, /^\/greet/).tap();
  await box(page).pressSequentially("the readers of @pars");
  await option(page, "@src/parser.rs").tap();
  await holds(box(page), "/greet the readers of @src/parser.rs ");
  await button(page, "Send").click();
  await reply(page, "Greeted.");
  await model.reached("Greet the readers of");
  await holds(box(page), "");

  await sendMessage(page, "/compcat");
  await see(page, "has no command /compcat");
  await holds(box(page), "/compcat");
  await sendMessage(page, "/tmp is full [[say A message.]]");
  await reply(page, "A message.");
}

async function showTasksAndMeter(page) {
  const created = ["Read the parser", "Write the tests", "Update the docs"].map((subject) => tool("TaskCreate", { subject, description: "x" }));
  const updates = ["completed", "in_progress"].map((status, index) => tool("TaskUpdate", { taskId: `${index + 1}`, status }));
  await sendMessage(page, `[[quota 40]] ${[...created, ...updates].join(" ")} [[say Listed.]]`);
  await reply(page, "Listed.");
  const tasks = page.getByRole("region", { name: "Tasks" });
  assert.match(await tasks.innerText(), /1 of 3\s+Write the tests/);
  await tasks.locator("summary").click();
  await see(tasks, "Update the docs");
  await checkView(page);

  await button(status(page), "0% context").click();
  for (const text of [/100 of .* tokens/, "60% left", /Resets at .*, in /, /\$0\.0/]) await see(page.getByRole("dialog"), text);
  await checkView(page);
  await button(page, "Close").click();
}

async function switchModeAndModel(page, model) {
  await button(status(page), "Plan").click();
  await status(page).getByRole("button", { name: "Plan mode", pressed: true }).waitFor();
  await sendMessage(page, "[[say Planned.]]");
  await model.reached("Planned.", "Plan mode is active");
  await reply(page, "Planned.");
  await see(status(page), "Idle");
  await checkView(page);
  await button(status(page), "Plan mode").click();
  await status(page).getByRole("button", { name: "Plan", pressed: false }).waitFor();

  await status(page).getByTitle("Switch model").click();
  assert.ok(await page.getByRole("radio", { name: /Current/ }).isChecked());
  await page.getByRole("radio", { name: /^Haiku/ }).check();
  await button(page.getByRole("dialog"), "Switch model").click();
  await button(status(page), /haiku/).click();
  await page.getByRole("radio", { name: /^Haiku.*Current/ }).waitFor();
  await button(page, "Close").click();
}

async function showSentPicture(page) {
  const buffer = fs.readFileSync(path.join(REPOSITORY, "shared/api/page/icons/icon-192.png"));
  await page.locator("input[type=file]").setInputFiles({ name: "shot.PNG", mimeType: "image/png", buffer });
  await sendMessage(page, "[[say Seen.]]");
  await reply(page, "Seen.");
  await page.reload();
  const picture = button(page, "Enlarge shot.PNG").locator("img");
  await until("the thumbnail", () => picture.evaluate((image) => image.naturalWidth === 192));
}

async function completeByKeys(page) {
  await page.getByRole("img", { name: "1 of 3 tasks done" }).waitFor();
  await page.getByRole("main").getByRole("link", { name: /Begun at the desk/ }).click();
  await box(page).pressSequentially("see @src");
  await option(page, /^@src\/$/).waitFor();
  await page.keyboard.press("Tab");
  await gone(option(page, /^@src\/$/));
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await holds(box(page), "see @src/parser.rs ");
  await box(page).pressSequentially("@");
  await option(page, /^@src\/$/).waitFor();
  await page.keyboard.press("Escape");
  await gone(page.getByRole("listbox"));

  await box(page).fill("/clear");
  await option(page, /^\/clear/).waitFor();
  await page.keyboard.press("Enter");
  await see(page, "The conversation was cleared");
  await gone(page.getByRole("region", { name: "Tasks" }));
}

pageTest("a conversation is picked up from a phone, and steered as at the keyboard", PHONE, async ({ world, open }) => {
  const model = await setUpAgents(world, "claude");
  // Only a subscription has quotas.
  delete world.env.ANTHROPIC_API_KEY;
  Object.assign(world.env, { CLAUDE_CODE_OAUTH_TOKEN: "scripted", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" });
  world.write(`${world.env.LIVE_HOME}/config.json`, '{"trust": "read"}');
  world.write(".claude/commands/greet.md", "---\ndescription: Greet somebody\n---\nGreet $ARGUMENTS [[say Greeted.]]");
  for (const file of ["src/lexer.rs", "src/parser.rs"]) world.write(file, "");
  await world.must(["claude", "-p", "[[say Begun at the desk.]]"]);
  const daemon = world.spawn(["live", "daemon", "--dir", "."]);
  await until("the daemon", () => daemon.output.includes("serving"));

  const page = await open();
  await pickUpPlainConversation(page);
  await completeByTouch(page, model);
  await showTasksAndMeter(page);
  await switchModeAndModel(page, model);
  await showSentPicture(page);
  await completeByKeys(await open(undefined, DESK));
});
