import assert from "node:assert/strict";
import fs from "node:fs";
import { act, atBothSizes, button, card, checkView, gone, link, newDevice, see, sendMessage, shot, visit } from "./support/browser.js";
import { jsonLines, until, World } from "./support/world.js";

const SECRET = ["ghp", "0123456789abcdefghijABCDEFGHIJ012345"].join("_");

atBothSizes("a hub shows a team's machines in one inbox, within what each allows", async ({ t, world: laptop, size }) => {
  const [host, box] = [new World(t), new World(t)];
  const hub = host.spawn(["live-hub", "serve", "--listen", "127.0.0.1:0"]);
  await until("the hub", () => hub.output.includes("serving"));
  await laptop.live("hub", "join", await host.must(["live-hub", "invite", "dev", "--admin"]), "--name", "laptop");
  const page = await visit(await newDevice(t, size), await laptop.live("hub", "pair"));
  await see(page, "No sessions yet");
  const go = (address) => page.goto(new URL(address, page.url()).href);

  await go("/#settings");
  await button(page, "Add a machine").click();
  const joining = await page.getByText(/^live hub join/).innerText();
  await box.daemon();
  await box.must(["sh", "-c", `${joining} --name box --allow all`]);
  await page.getByRole("textbox", { name: "New member's name" }).fill("peer");
  await button(page, "Invite").click();
  const invitation = await page.getByText(/^http.*#code=/).innerText();
  await page.getByRole("combobox", { name: "Level everywhere" }).selectOption("read");
  await until("the box's level", async () => (await box.live("trust")).includes("read"));
  await checkView(page);
  await shot(page, "hub-settings");

  const [work, build] = [await laptop.session({ title: "Fix the login" }), await box.session({ title: "Nightly build" })];
  const [plain, masked] = [await work.askToRun("make test"), await build.askToRun(`deploy --token ${SECRET}`)];
  await go("/");
  await see(card(page, "deploy"), "can be allowed only on box");
  await see(card(page, "make test"), "laptop");
  assert.equal(await button(card(page, "deploy"), "Allow").count(), 0);
  await checkView(page);
  await shot(page, "hub-inbox");
  await button(card(page, "deploy"), "Deny").click();
  assert.equal((await masked.reply).permissionDecision, "deny");

  // Under `answer` there is no terminal. A teammate sees nothing until it is shared, and then answers.
  await link(page.getByRole("main"), "Fix the login").first().click();
  await page.getByRole("textbox", { name: "Message" }).waitFor();
  assert.equal(await link(page, "Terminal").count(), 0);
  const peer = await visit(await newDevice(t, size), invitation);
  await see(peer, "No sessions yet");
  const sheet = await act(page, "Share");
  await sheet.getByRole("combobox", { name: "Role of peer" }).selectOption("commenter");
  await see(card(peer, "make test"), "dev's laptop");
  await checkView(page);
  await shot(page, "hub-share");
  await page.keyboard.press("Escape");
  await button(card(peer, "make test"), "Allow").click();
  assert.equal((await plain.reply).permissionDecision, "allow");
  await link(peer.getByRole("main"), /^Fix the login.+sh/).click();
  await sendMessage(peer, "Looks good");
  await see(page, "Looks good");
  assert.equal(await button(peer, "Session actions").count(), 0);

  await work.askToRun("make install");
  await laptop.live("hub", "allow", "watch");
  await see(card(page, "make install"), "laptop lets this hub only watch");
  await gone(page.getByRole("textbox", { name: "Message" }));
  await shot(page, "hub-session");

  await go("/#new");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("shell");
  await checkView(page);
  await shot(page, "hub-new");
  await button(page, "Start session").click();
  await link(page, "Terminal").waitFor();
  assert.equal((await box.json("ls")).length, 2);

  await go("/#settings");
  const download = page.waitForEvent("download");
  await button(page, "Download the audit log").click();
  const answers = jsonLines(fs.readFileSync(await (await download).path(), "utf8")).filter(({ action }) => action === "answer");
  assert.deepEqual(answers.map(({ by, machine }) => `${by} ${machine}`), ["dev box", "peer laptop"]);
  await button(page, "Remove peer").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await see(peer, "live hub pair");
});
