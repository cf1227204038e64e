// The system's Chromium, at the size of a phone and of a desk.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { launch } from "./chromium.js";
import { isInSight } from "./sight.js";
import { TIMEOUT_MS, until, World } from "./world.js";

/** One is dark and one light, so that every check of contrast covers both themes. */
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, colorScheme: "dark" };
export const DESK = { viewport: { width: 1280, height: 800 }, colorScheme: "light" };

const browser = await launch();
after(() => browser.close());

/** A browser profile of its own. A script error, a breach of the policy or a request to another host fails the test. */
export async function newDevice(t, options) {
  const context = await browser.newContext({ reducedMotion: "reduce", locale: "en-US", ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  const faults = [];
  context.on("weberror", (failure) => faults.push(failure.error().stack));
  context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  context.on(
    "request",
    (request) => /^(file:|https?:\/\/(127\.0\.0\.1|localhost):)/.test(request.url()) || faults.push(request.url()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context;
}

export async function visit(context, link) {
  const page = await context.newPage();
  await page.goto(link.trim());
  return page;
}

/** A test with a world, and with `open`, which signs a new device in as the owner. */
export function pageTest(name, size, body) {
  test(name, async (t) => {
    const world = new World(t);
    async function open(session, device = size) {
      const page = await visit(await newDevice(t, device), await world.live("url", ...(session ? [session.id] : [])));
      await page.getByRole("button", { name: /^Waiting for approval/ }).waitFor();
      return page;
    }
    try {
      await body({ t, world, open, size });
    } catch (error) {
      for (const page of browser.contexts().flatMap((context) => context.pages())) {
        t.diagnostic(`${page.url()} shows: ${(await page.locator("body").innerText()).slice(-2000)}`);
      }
      t.diagnostic(`live.log: ${world.read(`${world.env.LIVE_HOME}/live.log`)}`);
      throw error;
    }
  });
}

export function atBothSizes(name, body) {
  pageTest(`${name}, on a phone`, PHONE, body);
  pageTest(`${name}, on a desk`, DESK, body);
}

export const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
export const link = (within, name) => within.getByRole("link", { name });
export const see = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();
export const gone = (locator) => until(`${locator} to go`, async () => (await locator.count()) === 0);
export const holds = (field, text) => until(`${field} to hold “${text}”`, async () => (await field.inputValue()) === text);

export const status = (page) => page.getByRole("list", { name: "Status" });
export const card = (page, text) => page.getByRole("article").filter({ hasText: text });
/** Waits for a reply of the agent's, which a prompt that holds the same words is not. */
export const reply = (page, text) => page.locator(".markdown").getByText(text, { exact: true }).waitFor();

/** Opens the review sheet of the request that shows this text. */
export async function review(page, text) {
  await button(card(page, text), "Review").click();
  await page.getByRole("dialog").waitFor();
  return page.getByRole("dialog");
}

/** Picks from the session's menu, and gives the sheet that opens. */
export async function act(page, action) {
  await button(page, "Session actions").click();
  await button(page, action).click();
  return page.getByRole("dialog");
}

/** The start form's button moves when its models arrive, and would ignore a tap just then. */
export const modelsListed = (form) => form.getByRole("combobox", { name: "Model" }).getByRole("option").nth(1).waitFor({ state: "attached" });

/** Saves a picture, if `SHOTS` names a folder. */
export const shot = (page, name) =>
  process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${name}-${page.viewportSize().width}.png` });

/** Waits until all of an element is in the visible part of the screen, with nothing over it. */
export const inSight = (locator) => until(`${locator} to be in sight`, () => locator.evaluate(isInSight));

export async function sendMessage(page, text) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await button(page, "Send").click();
}

/** Fails on any finding of axe, and on anything that sticks out of the screen sideways. */
export async function checkView(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(found, []);
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("#app, .scroller, .sheet-body, .sheet-foot")]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.className || box.id),
  );
  assert.deepEqual(tooWide, []);
}
