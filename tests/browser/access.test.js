import assert from "node:assert/strict";
import {
  atBothSizes,
  button,
  checkView,
  DESK,
  link,
  newDevice,
  pageTest,
  PHONE,
  see,
  sendMessage,
  visit,
} from "./support/browser.js";
import { until } from "./support/world.js";

atBothSizes("a link signs in once, and a revoked device is told so", async ({ t, world, size }) => {
  const session = await world.session({ title: "Private work" });
  const signIn = (await world.live("url", session.id)).trim();
  const page = await visit(await newDevice(t, size), signIn.split("#")[0]);
  await see(page, "live open");
  await checkView(page);
  await page.getByRole("textbox", { name: "Sign-in link" }).fill(signIn);
  await button(page, "Sign in").click();
  await page.getByRole("heading", { name: "Private work" }).waitFor();

  const late = await visit(await newDevice(t, size), signIn);
  await see(late, "has been used");
  assert.doesNotMatch(late.url(), /code=/);

  await page.goto(new URL("/#settings", signIn).href);
  await see(page, "This device");
  await see(page, "Add to Home Screen");
  await checkView(page);
  await button(page, "Sign out").click();
  await see(page, "This device was signed out");
});

atBothSizes("guests watch or comment, and only the owner gets answer buttons", async ({ t, world, open, size }) => {
  const session = await world.session();
  const owner = await open(session);
  await button(owner, "Session actions").click();
  await button(owner, "Share").click();
  async function share(name, role) {
    await owner.getByRole("textbox", { name: "Name" }).fill(name);
    await owner.getByRole("radio", { name: role }).check();
    await button(owner, "Create link").click();
    await see(owner, `Link for ${name}`);
    return owner.getByRole("dialog").locator("pre").textContent();
  }
  const viewer = await visit(await newDevice(t, size), await share("guest", "Viewer"));
  // In the owner's own browser, where it must not replace the owner's token.
  const commenter = await visit(owner.context(), await share("reviewer", "Commenter"));
  await checkView(owner);

  await session.askToRun("make release");
  await viewer.reload();
  for (const guest of [viewer, commenter]) {
    await see(guest, "Waiting for @owner to approve · you can watch");
    assert.equal(
      await button(guest, /Allow|Deny|Review|Stop/)
        .or(link(guest, "Terminal"))
        .count(),
      0,
    );
  }
  assert.equal(await viewer.getByRole("textbox").count(), 0);
  await sendMessage(commenter, "looks right to me");
  await see(viewer, "looks right to me");
  assert.equal((await session.events("message"))[0].from, "reviewer");
  await see(viewer, "guest, owner, reviewer");
  await checkView(viewer);

  await button(owner, "Revoke guest").click();
  await see(viewer, "expired or was revoked");
  await see(commenter, "You see what reviewer sees");
  await checkView(commenter);
  await button(commenter, "Back to your own view").click();
  await button(commenter, "Review").waitFor();
  for (const page of [owner, commenter]) {
    await page.reload();
    await button(page, "Review").waitFor();
  }
});

pageTest("a queued message says why it waits, and a namesake cannot withdraw it", PHONE, async ({ t, world }) => {
  const session = await world.session();
  // While a client of `live-channel` is there, messages wait for it to fetch them.
  const channel = world.spawn(["live-channel"], session.inside);
  channel.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" })}\n`);
  await until("the channel", () => channel.output);
  async function commenter() {
    const [{ link }] = await world.json("share", session.id, "--name", "sam", "--role", "commenter");
    return visit(await newDevice(t, PHONE), link);
  }
  const [sender, namesake] = [await commenter(), await commenter()];
  await sendMessage(sender, "one more thing");
  for (const page of [sender, namesake]) await see(page, "the agent has not fetched its messages yet");
  await checkView(sender);
  assert.equal(await button(namesake, "Withdraw").count(), 0);
  await button(sender, "Withdraw").click();
  await see(namesake, "Withdrawn");
});

pageTest("the page can be installed, and its service worker shows a push", DESK, async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const { origin } = new URL(page.url());
  const tools = await page.context().newCDPSession(page);
  const { errors, data } = await tools.send("Page.getAppManifest");
  assert.deepEqual(errors, []);
  // A test's browser profile counts as a private window.
  const { installabilityErrors } = await tools.send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"), []);
  for (const { src } of JSON.parse(data).icons) assert.ok((await page.request.get(origin + src)).ok());

  // No push service is in reach, so a subscription that points at loopback stands in for the browser's own.
  await page.context().grantPermissions(["notifications"]);
  await page.addInitScript(() => {
    PushManager.prototype.subscribe = async () => {
      const pair = await crypto.subtle.generateKey({ name: "ECDH", namedCurve: "P-256" }, true, ["deriveBits"]);
      const encode = (bytes) => new Uint8Array(bytes).toBase64({ alphabet: "base64url", omitPadding: true });
      const keys = {
        p256dh: encode(await crypto.subtle.exportKey("raw", pair.publicKey)),
        auth: encode(new Uint8Array(16)),
      };
      return { toJSON: () => ({ endpoint: `${location.origin}/push`, keys }) };
    };
  });
  const registered = new Promise((resolve) =>
    tools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => first && resolve(first)),
  );
  await tools.send("ServiceWorker.enable");
  await page.goto(`${origin}/#settings`);
  await page.getByRole("switch").click();
  await page.getByRole("switch", { checked: true }).waitFor();
  const { token } = (await world.json("token"))[0];
  const access = await page.request.get(`${origin}/api/access`, { headers: { Authorization: `Bearer ${token}` } });
  assert.equal((await access.json()).devices.filter(({ push }) => push).length, 1);

  const push = { title: "Permission requested", body: "make release", url: `/s/${session.id}`, tag: session.id };
  const { registrationId } = await registered;
  const readShown = async () => {
    const [note] = await (await navigator.serviceWorker.ready).getNotifications();
    return note && { title: note.title, body: note.body, url: note.data.path, tag: note.tag };
  };
  // Chromium can lose a push that races the worker's start or a listing. A repeat has the same tag, so it replaces.
  const shown = await until("the notification", async () => {
    const note = await page.evaluate(readShown);
    if (note) return note;
    await tools.send("ServiceWorker.deliverPushMessage", { origin, registrationId, data: JSON.stringify(push) });
  });
  assert.deepEqual(shown, push);
});
