// Time-outs in the page, the test of notifications, and what the service worker does with a push.
import assert from "node:assert/strict";
import http from "node:http";
import { atBothSizes, button, card, checkView, DESK, gone, pageTest, see, shot } from "./support/browser.js";
import { Session, until } from "./support/world.js";

/** A session that takes prompts, as drop-in hooks start one. `ask` plays Claude Code's hook. */
async function agentSession(world) {
  const keeper = world.spawn(["live", "keep", "--gated", "--", "claude", `${world.spawn(["cat"]).pid}`, world.project]);
  const session = new Session(world, await until("the session", () => keeper.output.trim()));
  await session.emit([{ kind: "prompt", text: "Ship the release" }]);
  function ask(command, seconds) {
    const payload = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command }, tool_use_id: command };
    const env = { LIVE_SESSION: session.id, LIVE_APPROVAL_TIMEOUT: `${seconds}` };
    const input = JSON.stringify({ ...payload, cwd: world.project });
    return world.run(["live-gate", "claude", "--long-timeout"], { env, input });
  }
  return { session, ask };
}

atBothSizes("a request can be extended, and after a time-out one tap tries again", async ({ world, open }) => {
  const { session, ask } = await agentSession(world);
  const page = await open();
  const first = ask("rm -rf build /", 480);
  await button(card(page, "rm -rf"), "+30 min").click();
  await see(page.getByRole("timer"), /^3[78]:/);
  await shot(page, "extend");
  await checkView(page);

  await Promise.all([first, ask("make deploy", 0.2)]);
  const timedOut = card(page, "Timed out");
  await Promise.all([see(timedOut, "rm -rf build"), see(timedOut, "make deploy"), see(page, /^Timed out · /)]);
  await button(timedOut, "Try again").click({ trial: true });
  await shot(page, "timed-out");
  await checkView(page);
  await timedOut.getByRole("link").click();
  await page.getByRole("textbox", { name: "Message" }).waitFor();
  await button(timedOut, "Try again").click();
  const [message] = await until("the message", () => session.events("message").then((all) => all.length && all));
  assert.match(message.text, /did not refuse it.*make deploy/s);
  await shot(page, "retry");
  await session.emit([{ kind: "prompt", text: "go on" }]);
  await gone(timedOut);
});

atBothSizes("the test in Settings says what arrived, and why the rest did not", async ({ t, world, open }) => {
  const service = http.createServer((request, reply) => reply.writeHead(request.url === "/gone" ? 404 : 200).end("no_service"));
  await new Promise((listening) => service.listen(0, "127.0.0.1", listening));
  t.after(() => service.close());
  const url = `http://127.0.0.1:${service.address().port}`;
  await world.live("notify", "ntfy", `${url}/agents`);
  await world.run(["live", "notify", "slack", `${url}/gone`]);
  const page = await open();
  await page.goto(new URL("/#settings", page.url()).href);
  await button(page, "Send a test").click();
  const row = (name) => page.getByRole("listitem").filter({ has: page.getByText(name, { exact: true }) });
  await Promise.all([see(row("ntfy"), "Sent"), see(row("Slack"), "status 404 no_service"), see(row("Push"), "Skipped")]);
  await shot(page, "test");
  await checkView(page);
});

/** Runs in the page and in the worker. No push service is in reach, so subscriptions point at our own server. */
function standInForPush() {
  const store = () => caches.open("stand-in");
  const wrap = ({ key, ...json }) => ({
    options: { applicationServerKey: Uint8Array.fromBase64(key, { alphabet: "base64url" }).buffer },
    toJSON: () => json,
    unsubscribe: () => caches.delete("stand-in"),
  });
  PushManager.prototype.getSubscription = async () => (await (await store()).match("/it"))?.json().then(wrap) ?? null;
  PushManager.prototype.subscribe = async ({ applicationServerKey: key }) => {
    const pair = await crypto.subtle.generateKey({ name: "ECDH", namedCurve: "P-256" }, true, ["deriveBits"]);
    const encode = (bytes) => new Uint8Array(bytes).toBase64({ alphabet: "base64url", omitPadding: true });
    const keys = { p256dh: encode(await crypto.subtle.exportKey("raw", pair.publicKey)), auth: encode(new Uint8Array(16)) };
    const made = { key, keys, endpoint: `${location.origin}/push/${crypto.randomUUID()}` };
    await (await store()).put("/it", Response.json(made));
    return wrap(made);
  };
}

/** Runs in the worker. It keeps notifications in a list that ignores `tag`, as iOS does. */
function standInForNotifications() {
  globalThis.shown = [];
  globalThis.registration.getNotifications = async () => [...globalThis.shown];
  globalThis.registration.showNotification = async (title, options) => {
    const close = () => (globalThis.shown = globalThis.shown.filter((other) => other !== notification));
    const notification = { title, ...options, close };
    globalThis.shown.push(notification);
  };
  globalThis.fire = async (name, fields) => {
    let work;
    dispatchEvent(Object.assign(new Event(name), fields, { waitUntil: (promise) => (work = promise) }));
    await work;
  };
}

pageTest("a push's buttons answer, a settled one goes, and a lost subscription is repaired", DESK, async ({ world, open }) => {
  const page = await open();
  const context = page.context();
  await context.grantPermissions(["notifications"]);
  await page.addInitScript(standInForPush);
  await page.goto(new URL("/#settings", page.url()).href);
  await page.reload();
  const [worker] = await Promise.all([context.waitForEvent("serviceworker"), page.getByRole("switch").click()]);
  await page.getByRole("switch", { checked: true }).waitFor();
  await worker.evaluate(standInForPush);
  await worker.evaluate(standInForNotifications);
  const push = (json) => worker.evaluate((json) => globalThis.fire("push", { data: { json: () => json } }), json);
  const press = (action) =>
    worker.evaluate((action) => globalThis.fire("notificationclick", { action, notification: globalThis.shown[0] }), action);
  const titles = () => worker.evaluate(() => globalThis.shown.map(({ title }) => title));

  const session = await world.session();
  const { request, reply } = await session.askToRun("make release");
  const asked = { title: "Asked", body: "", url: "/", tag: request, request, count: 1, buttons: ["allow", "deny"] };
  await push(asked);
  await push({ ...asked, title: "Reminded" });
  assert.deepEqual(await titles(), ["Reminded"]);
  await press("allow");
  assert.equal((await reply).permissionDecision, "allow");
  await push(asked);
  await press("deny");
  assert.deepEqual(await titles(), ["“Deny” was not confirmed"]);
  await push(asked);
  await push({ settled: request });
  await until("the notification to go", async () => (await titles()).length === 1);

  const isSubscribed = () => page.evaluate(() => fetch("/api/push", { headers: globalThis.signed() }).then((r) => r.json()));
  const lose = () =>
    page.evaluate(async () => {
      globalThis.signed = () => ({ Authorization: `Bearer ${JSON.parse(localStorage["live.token"])}` });
      await Promise.all([caches.delete("stand-in"), fetch("/api/push", { method: "DELETE", headers: globalThis.signed() })]);
    });
  await lose();
  assert.equal((await isSubscribed()).subscribed, false);
  await worker.evaluate(() => globalThis.fire("pushsubscriptionchange", {}));
  assert.equal((await isSubscribed()).subscribed, true);
  await lose();
  await page.reload();
  await page.getByRole("switch", { checked: true }).waitFor();
});
