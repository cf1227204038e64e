import assert from "node:assert/strict";
import { atBothSizes, button, checkView, DESK, gone, pageTest, PHONE, visit } from "./support/browser.js";
import { review, see, sendMessage } from "./support/browser.js";
import { until } from "./support/world.js";

const notices = (...texts) => texts.map((text) => ({ kind: "notice", text }));

atBothSizes("a stall shows within 15 s, and a killed server leaves no gap or repeat", async ({ world, open }) => {
  const session = await world.session();
  await session.emit(notices("one"));
  const asked = await session.askToRun("echo waiting");
  const page = await open(session);
  await page.clock.install();
  await page.reload();
  await button(page, "Allow").click({ trial: true });

  world.signalServer("SIGSTOP");
  await button(page, "Allow").click();
  // The page's own clock stands still after these 15 s, however slow the machine is.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 15_000);
  await until("the offline line", () => page.getByText("Offline. What you see").isVisible());
  await page.clock.resume();
  await see(page, "Not confirmed");
  assert.equal(await page.getByText("You answered").count(), 0);
  await checkView(page);

  await session.emit(notices("two", "three"));
  await world.live("deny", asked.request);
  world.signalServer("SIGKILL");
  await session.emit(notices("four"));
  await see(page, "Connected");
  await see(page, "Denied by owner: echo waiting");
  await see(page, "four");
  assert.deepEqual(await page.locator(".notice").allTextContents(), ["one", "two", "three", "four"]);
  await gone(page.getByRole("article"));
});

atBothSizes("drafts and unsent messages survive a reload, and a retry is stored once", async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const box = page.getByRole("textbox", { name: "Message" });
  await box.fill("half a thought");
  await page.reload();
  assert.equal(await box.inputValue(), "half a thought");

  await page.route("**/messages", (route) => route.abort());
  await sendMessage(page, "say it once");
  await see(page, "Sending…");
  await page.reload();
  await see(page, "say it once");
  assert.equal(await box.inputValue(), "");
  assert.deepEqual(await session.events("message"), []);

  // The server gets the next try, but its reply is lost.
  let tries = 0;
  await page.route("**/messages", async (route) => {
    const response = await route.fetch();
    await (++tries === 1 ? route.abort() : route.fulfill({ response }));
  });
  await until("the retry", () => tries > 1);
  await gone(page.getByText("Sending…"));
  await see(page, "say it once");
  assert.deepEqual(
    (await session.events("message")).map(({ text }) => text),
    ["say it once"],
  );
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

pageTest("unsent messages of two tabs go out once and in order, after a huge draft", DESK, async ({ world, open }) => {
  const session = await world.session();
  const first = await open(session);
  const second = await visit(first.context(), new URL(`/s/${session.id.slice(0, 8)}`, first.url()).href);
  await sendMessage(first, "word ".repeat(60_000));
  await see(first, "at most 256 KiB");
  assert.ok(await first.evaluate(() => JSON.stringify(localStorage).length < 10_000), "it is not kept in storage");

  await first.context().route("**/messages", (route) => route.abort());
  const texts = ["one", "two", "three", "four"];
  for (const [index, text] of texts.entries()) {
    const tab = index % 2 ? second : first;
    await sendMessage(tab, text);
    await tab.locator(".bubble", { hasText: text }).waitFor();
  }
  await first.context().unrouteAll();
  await see(first, "Shown");
  await Promise.all([first, second].map((tab) => gone(tab.getByText("Sending…"))));
  assert.deepEqual(
    (await session.events("message")).map(({ text }) => text),
    texts,
  );
});

pageTest("pasted text stays text, a pasted picture is attached, and a huge file is refused", DESK, async ({ world, open }) => {
  const page = await open(await world.session());
  const pasteIsLeftAlone = (name, bytes, types) =>
    page.getByRole("textbox", { name: "Message" }).evaluate(
      (box, [name, bytes, types]) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], name));
        for (const type of types) clipboardData.setData(type, "cell");
        return box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
      },
      [name, bytes, types],
    );
  assert.equal(await pasteIsLeftAlone("cells.png", 1, ["text/plain", "text/html"]), true);
  assert.equal(await pasteIsLeftAlone("shot.png", 1, ["text/html"]), false);
  await button(page, /^Remove .*shot\.png/).waitFor();
  await pasteIsLeftAlone("film.mov", 26 << 20, []);
  await see(page, /film\.mov was not attached.*25 MiB/);
});

pageTest("a failed read leaves an open review in place", PHONE, async ({ world, open }) => {
  const session = await world.session();
  const asked = await session.askToRun("echo patient");
  const page = await open(session);
  const sheet = await review(page, "echo patient");
  await sheet.getByRole("textbox").fill("half a reason");
  await page.route("**/events?after=*", (route) => route.abort(), { times: 1 });
  await session.emit(notices("read on the second try"));
  await see(page, "read on the second try");
  await button(sheet, "Deny").click();
  assert.match((await asked.reply).permissionDecisionReason, /half a reason/);
});

pageTest("ten tabs share one waiting connection, also after its tab closes", DESK, async ({ world, open }) => {
  const session = await world.session();
  const tabs = [await open(session)];
  while (tabs.length < 10) tabs.push(await visit(tabs[0].context(), tabs[0].url()));
  await Promise.all(tabs.map((tab) => see(tab, "Connected")));
  await session.emit(notices("to all ten"));
  await Promise.all(tabs.map((tab) => see(tab, "to all ten")));
  const { held, pending } = await tabs[0].evaluate(() => navigator.locks.query());
  assert.deepEqual([held.length, pending.length], [1, 9]);

  await tabs.pop().close();
  const asked = await session.askToRun("echo tabs");
  await button(tabs[3], "Allow").click();
  assert.equal((await asked.reply).permissionDecision, "allow");
  await Promise.all(tabs.map((tab) => see(tab, "Allowed by owner")));
});

pageTest("messages that version 0.1.0 left unsent go out in order", DESK, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const unsent = ["one", "two"].map((text, index) => ({ id: String(9 - index), session: session.id, text }));
  await page.evaluate((list) => localStorage.setItem("live.outbox.owner", JSON.stringify(list)), unsent);
  await page.reload();
  await until("both messages", async () => (await session.events("message")).length === 2);
  assert.deepEqual(
    (await session.events("message")).map(({ text }) => text),
    ["one", "two"],
  );
});
