// Changes, comments, files and undo, after the real Claude Code has worked.
import assert from "node:assert/strict";
import { inTerminal, setUpAgents } from "./support/agents.js";
import { button, checkView, DESK, gone, link, newDevice, pageTest, PHONE } from "./support/browser.js";
import { reply, see, sendMessage, visit } from "./support/browser.js";
import { until } from "./support/world.js";

const CART = `${Array.from({ length: 120 }, (_, index) => `export const price${index + 1} = round(${index + 1}, "cents");`).join("\n")}\n`;
const WORK = String.raw`
sed -i.bak 's/price60 = round(60, "cents")/price60 = floor(60, "euros")/' src/cart.js && rm src/cart.js.bak
mv old.txt 'nëw name.txt'
rm gone.txt
printf '\0\1' > logo.bin
seq 1 1500 > long.txt
head -c 11000000 /dev/zero > huge.dat
echo 'API_KEY=swordfish-4711' > .env
`;

const changes = (page) => page.getByRole("region", { name: "Changes" });
const file = (page, name) => changes(page).getByRole("group", { name, exact: true });
const texts = (locator) => locator.allTextContents();

/** Claude Code, in a project with scripts that change files unreported. */
async function claudeAtWork(world) {
  await world.must(["git", "init", "-q"]);
  const files = { "src/cart.js": CART, "old.txt": "a text that only moves\n", "gone.txt": "bye\n", "work.sh": WORK };
  for (const [name, content] of Object.entries(files)) world.write(name, content);
  world.write("more.sh", "echo '// checked' >> src/cart.js");
  const model = await setUpAgents(world, "claude");
  const { session, shows } = await inTerminal(world, "live claude");
  await shows("❯");
  return { model, session };
}

async function confirm(page, name) {
  await button(page.getByRole("dialog"), name).click({ trial: true });
  await checkView(page);
  await button(page.getByRole("dialog"), name).click();
  await gone(page.getByRole("dialog"));
}

pageTest("Changes follows a turn, and its lines take comments", DESK, async ({ t, world, open }) => {
  const { model, session } = await claudeAtWork(world);
  const page = await open(session);
  await link(page, "Changes").click();
  await see(page, "No changes");
  await sendMessage(page, "[[run sh work.sh]] [[run touch held]] [[say See `src/cart.js:60` now.]]");
  await button(page, "Allow").click();

  // The turn still runs, since its second call waits.
  await see(page, "6 files changed");
  assert.deepEqual(await texts(changes(page).getByRole("list", { name: "Changed files" }).getByRole("listitem")), [
    "Added.env+1 −0",
    "Deletedgone.txt+0 −1",
    "Addedlogo.binBinary",
    "Addedlong.txt+1500 −0",
    "Renamedold.txt → nëw name.txt",
    "Changedsrc/cart.js+1 −1",
  ]);
  await see(page.getByRole("list", { name: "Changed, but left out" }), "huge.dat");
  await button(file(page, "gone.txt"), "Undo this file").click();
  await page.getByRole("dialog").getByRole("alert").waitFor();
  assert.ok(await button(page.getByRole("dialog"), /^Undo/).isDisabled());
  await button(page, "Cancel").click();
  await button(page, "Deny").click();

  const cart = file(page, "src/cart.js");
  await cart.locator(".syntax-keyword").first().waitFor();
  assert.deepEqual(await texts(cart.locator(".pair:has(.removed):has(.added) .changed")), ["round", "cents", "floor", "euros"]);
  assert.equal(await file(page, "long.txt").locator(".line").count(), 0);
  await checkView(page);
  await button(cart, "56 unchanged lines").click();
  await see(cart, "price37 ");
  await button(cart, "Show all").click();
  await see(cart, "price120 ");
  await button(cart, "36 unchanged lines").waitFor();

  await button(cart, "Comment on line 60").click();
  await page.keyboard.type("Keep the cents.");
  await button(cart, "Comment on removed line 60").click();
  await page.keyboard.type("This was right.");
  await button(cart, "Comment on line 100").first().click();
  await page.keyboard.type("And this?");
  await link(page, "Timeline").click();
  await button(page, "src/cart.js:60").click();
  await see(page.getByRole("dialog").locator(".named"), '"euros"');
  await checkView(page);
  await page.reload();
  await link(page, "Turn 1 changed 7 files").click();
  await until("the comments", async () => (await cart.getByRole("textbox").count()) === 3);
  await button(page.getByRole("list", { name: "Changed files" }), /cart\.js/).click();
  await button(page, "Send 3 comments").click({ trial: true });
  await checkView(page);
  await button(page, "Send 3 comments").click();
  await model.reached("Keep the cents.", "This was right.");
  assert.equal(
    (await session.events("message")).at(-1).text,
    `Comments on your changes:

src/cart.js:60 (removed line)
> export const price60 = round(60, "cents");
This was right.

src/cart.js:60
> export const price60 = floor(60, "euros");
Keep the cents.

src/cart.js:100
> export const price100 = round(100, "cents");
And this?`,
  );

  const [shared] = await world.json("share", session.id);
  const guest = await visit(await newDevice(t, PHONE), shared.link);
  await link(guest, "Turn 1 changed").click();
  await see(file(guest, "src/cart.js"), "euros");
  await see(guest.getByRole("list", { name: "Changed, but left out" }), ".env");
  assert.equal(await button(guest, /Undo|Open|Comment/).count(), 0);
  assert.doesNotMatch(await changes(guest).textContent(), /swordfish/);
  await checkView(guest);
});

pageTest("a phone undoes a turn and a file, redoes it, and is told of a conflict", PHONE, async ({ world, open }) => {
  const { session } = await claudeAtWork(world);
  const page = await open(session);
  await sendMessage(page, "[[run sh work.sh]] [[say First.]]");
  await button(page, "Allow").click();
  await reply(page, "First.");
  await link(page, "Turn 1 changed 7 files").waitFor();
  const worked = world.read("src/cart.js");
  await sendMessage(page, "[[run sh more.sh]] [[say Second.]]");
  await button(page, "Allow").click();
  await button(page, "Undo turn 2").click();
  await see(page.getByRole("list", { name: "What it restores" }), "src/cart.js");
  await see(page.getByRole("dialog"), /push.*database/);
  await confirm(page, "Undo 1 file");
  assert.equal(world.read("src/cart.js"), worked);
  await button(page, "Redo").waitFor();
  await checkView(page);
  await button(page, "Redo").click();
  await confirm(page, "Redo 1 file");
  assert.equal(world.read("src/cart.js"), `${worked}// checked\n`);

  await link(page, "Turn 2 changed 1 file").click();
  await see(file(page, "src/cart.js"), "// checked");
  assert.deepEqual(await texts(changes(page).locator(".added, .removed, .pair")), ["+// checked"]);
  await page.getByRole("combobox", { name: "Changes of" }).selectOption({ label: "Whole session" });
  await see(file(page, "src/cart.js"), "euros");
  await checkView(page);
  await button(file(page, "src/cart.js"), "Comment on line 60").click();
  await page.keyboard.type("Why euros?");
  await checkView(page);
  await button(page, "1 comment not sent").click();
  await checkView(page);
  await button(page.getByRole("dialog"), "Remove the comment").click();
  await button(page, "Close").click();
  await button(file(page, "gone.txt"), "Undo this file").click();
  await confirm(page, "Undo 1 file");
  assert.equal(world.read("gone.txt"), "bye\n");
  await gone(file(page, "gone.txt"));

  const edited = world.write("src/cart.js", world.read("src/cart.js").replace("euros", "pounds"));
  await link(page, "Timeline").click();
  await button(page, "Undo turn 1").click();
  await see(page.getByRole("list", { name: "Conflicts" }), "src/cart.js");
  assert.ok(await button(page.getByRole("dialog"), /^Undo/).isDisabled());
  await checkView(page);
  assert.match(world.read(edited), /pounds/);
});

pageTest("files start folded past 400 lines each, 2,000 lines or 25 files", DESK, async ({ world, open }) => {
  const { session } = await claudeAtWork(world);
  world.write("long.sh", "seq 401 > a; for name in b c d e f; do seq 400 > $name; done; echo > g");
  world.write("many.sh", "for name in $(seq 10 35); do echo > $name; done");
  const page = await open(session);
  for (const [turn, script, count, folded] of [
    [1, "long.sh", 7, ["a", "g"]],
    [2, "many.sh", 26, ["35"]],
  ]) {
    await sendMessage(page, `[[run sh ${script}]] [[say Done.]]`);
    await button(page, "Allow").click();
    await link(page, `Turn ${turn} changed ${count} files`).click();
    await see(page, `${count} files changed`);
    assert.deepEqual(await texts(changes(page).locator('.file-name[aria-expanded="false"] code')), folded);
    await link(page, "Timeline").click();
  }
});
