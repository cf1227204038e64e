import assert from "node:assert/strict";
import http from "node:http";
import { text } from "node:stream/consumers";
import { button, DESK, newDevice, pageTest, see, visit } from "./support/browser.js";
import { until } from "./support/world.js";

const signedIn = (page) => button(page, /^Waiting for approval/).waitFor();

pageTest("live open signs in through a file, and a signed-in browser uses a link up", DESK, async ({ t, world }) => {
  const opener = world.write("opener", '#!/bin/sh\nprintf %s "$1" > given');
  await world.must(["chmod", "+x", opener]);
  await world.must(["live", "open"], { env: { BROWSER: opener } });
  const page = await visit(await newDevice(t, DESK), await until("the opener", () => world.read("given")));
  await signedIn(page);

  const link = await world.live("url");
  await signedIn(await visit(page.context(), link));
  await see(await visit(await newDevice(t, DESK), link), "has been used");
  await signedIn(await visit(page.context(), link));
  assert.equal((await world.json("phone", "--list")).length, 1);
});

pageTest("an open page sends no secret to a stranger on the port", DESK, async ({ t, world, open }) => {
  const page = await open();
  const token = await page.evaluate(() => JSON.parse(localStorage["live.token"]));
  const link = (await world.live("url")).trim();
  const signedOut = await visit(await newDevice(t, DESK), page.url());
  await signedOut.getByRole("textbox", { name: "Sign-in link" }).fill(link);

  let received = "";
  const stranger = http.createServer(async (request, response) => {
    const body = await text(request);
    received += `${request.url} ${request.rawHeaders} ${body}\n`;
    response.setHeader("Content-Type", "application/json").end('{"proof": "", "pass": "", "token": ""}');
  });
  const leave = () => new Promise((resolve) => stranger.close(resolve).closeAllConnections());
  t.after(leave);
  world.signalServer("SIGKILL");
  await until("the server's death", () => world.processes("live-serve").length === 0);
  await see(page, "Offline");
  stranger.listen(Number(new URL(link).port), "127.0.0.1");
  await button(signedOut, "Sign in").click();
  const hints = () => new Set(received.match(/"hint":"\w+"/g));
  await until("a challenge from both pages", () => hints().size === 2);
  await until("their retries", () => received.split("/api/proof").length > 5);
  assert.ok(!received.includes(token) && !received.includes(link.split("code=")[1]), received);

  await leave();
  await world.session({ title: "Back again" });
  await Promise.all([page, signedOut].map((tab) => see(tab, "Back again")));
});
