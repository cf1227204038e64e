import assert from "node:assert/strict";
import { inTerminal } from "./support/agents.js";
import { atBothSizes, button, checkView, link, see } from "./support/browser.js";
import { until } from "./support/world.js";

atBothSizes("the terminal shows the live screen, and takes text and special keys", async ({ world, open }) => {
  world.write("completed-by-tab.txt", "");
  const { session, shows } = await inTerminal(world, "PS1='ready> ' live -- bash --norc");
  const page = await open(session);
  await link(page, "Terminal").click();
  const screen = page.getByRole("region", { name: "Terminal screen" });
  await see(screen, "ready>");
  await screen.click();

  await page.keyboard.type("echo again >> comp");
  await button(page, "Tab").click();
  await page.keyboard.press("Enter");
  await until("the command to run", () => world.read("completed-by-tab.txt") === "again\n");
  await button(page, "Up").click();
  await button(page, "Enter").click();
  await until("the command to run again", () => world.read("completed-by-tab.txt") === "again\nagain\n");

  await page.context().grantPermissions(["clipboard-write"]);
  await page.evaluate(() => navigator.clipboard.writeText("touch pasted\n# not yet"));
  await page.keyboard.press("ControlOrMeta+v");
  await see(screen, "# not yet");
  assert.equal(world.read("pasted"), undefined);
  await page.keyboard.press("Enter");

  await page.keyboard.type("seq 1001 1099 | less\n");
  await see(screen, "1029");
  await button(page, "Down").click();
  await see(screen, "1030");
  await page.keyboard.type("q");
  await see(screen, "ready>");

  await page.keyboard.type("echo reading-$((6*7)); cat -v\n");
  await see(screen, "reading-42");
  await button(page, "Esc").click();
  await see(screen, "^[");
  await button(page, "Ctrl").click();
  await page.keyboard.type("c");
  await shows("^C");
  await checkView(page);

  await page.keyboard.press("Shift+Tab");
  assert.ok(
    await button(page, "Enter").evaluate((key) => key === document.activeElement),
    "the keyboard is not trapped",
  );
});

atBothSizes("a detached session is marked in the list and in its own view", async ({ world, open }) => {
  const id = (await world.live("--detach", "--title", "left running", "--", "sleep", "600")).trim();
  const page = await open({ id });
  await see(page.getByRole("list", { name: "Status" }), "Detached");
  await page.goto(new URL("/", page.url()).href);
  await see(page.getByRole("main"), "Idle, detached");
});
