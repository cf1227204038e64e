import assert from "node:assert/strict";
import { atBothSizes, button, checkView, DESK, gone, link, pageTest, see, status } from "./support/browser.js";
import { until } from "./support/world.js";

const timeline = (page) => page.getByRole("region", { name: "Timeline" });
const lines = (from, to) =>
  Array.from({ length: to - from }, (_, index) => ({ kind: "output", text: `line ${from + index}` }));
const diff = (call, path, body) => ({ kind: "file_diff", call, path, diff: `--- ${path}\n+++ ${path}\n${body}` });

atBothSizes("the timeline draws every kind of event", async ({ world, open }) => {
  const session = await world.session();
  const tests = await session.askToRun("cargo test");
  await world.live("allow", tests.request);
  await session.emit([
    { kind: "tool_result", call: tests.call, ok: false, text: "one\ntwo\nthree\nthe fourth line" },
    { kind: "reply", text: "First I run the tests.", before: tests.call },
    { kind: "thinking", text: "A private thought." },
    {
      kind: "reply",
      text: "## Cause\n\nSee [the docs](https://example.com/a).\n\n```rust\nfn main() {}\n```\n\n|a|b|\n|-|-|\n|1|2|",
    },
    { kind: "tool_call", call: "e1", tool: "Edit", summary: "src/a.rs", input: {} },
    diff("e1", `${world.project}/src/a.rs`, "@@ -1,2 +1,2 @@\n same\n--- old\n+new\n"),
    { kind: "tool_call", call: "s1", tool: "Grep", summary: "needle", input: {}, subagent: "explorer" },
    diff("e2", `${world.project}/src/a.rs`, "@@ -2 +2,2 @@\n new\n+newer\n"),
    diff("e3", `${world.project}/b.rs`, "@@ -1 +1 @@\n-let face = \"😀\";\n+let face = \"😃\";\n"),
    { kind: "tool_call", call: "s2", tool: "Read", summary: "haystack", input: {}, subagent: "explorer" },
    { kind: "output", text: "😀 red plain", spans: [{ start: 2, end: 5, sgr: "1;31" }] },
    { kind: "model", model: "large-1" },
    { kind: "usage", input_tokens: 12_000, output_tokens: 300 },
    { kind: "turn_end" },
  ]);
  const page = await open(session);
  const view = timeline(page);
  await view.locator(".syntax-keyword", { hasText: "fn" }).waitFor();
  assert.equal(await link(view, "the docs").getAttribute("href"), "https://example.com/a");
  assert.equal(await view.getByRole("cell").count(), 2);
  assert.match(await view.textContent(), /First I run the tests.*cargo test.*Allowed by owner.*Failed/s);
  assert.deepEqual(await view.locator(".removed").allTextContents(), ["--- old", '-let face = "😀";']);
  assert.deepEqual(await view.locator(".changed").allTextContents(), ["😀", "😃"]);
  await view.locator(".added .syntax-keyword", { hasText: "let" }).waitFor();
  const colour = (text) => view.getByText(text, { exact: true }).evaluate((span) => getComputedStyle(span).color);
  assert.notEqual(await colour("red"), await colour("😀 red plain"));
  assert.match(
    await status(page).textContent(),
    /Idle.*large-1.*Not gated.*12\.3K tokens.*Connected/,
  );

  for (const [summary, folded] of [
    ["Thinking", "A private thought."],
    ["cargo test", "the fourth line"],
    ["2 tool calls", "haystack"],
  ]) {
    assert.equal(await view.getByText(folded).count(), 0);
    await view.locator("summary", { hasText: summary }).press("Enter");
    await see(view, folded);
  }
  await checkView(page);
});

atBothSizes("with no checkpoints, Changes says why and sums up the reported edits", async ({ world, open }) => {
  const cwd = world.env.HOME;
  const session = await world.session({ cwd });
  await session.emit([
    diff("e1", `${cwd}/src/a.rs`, "@@ -1,2 +1,2 @@\n same\n--- old\n+new\n"),
    diff("e2", `${cwd}/src/a.rs`, "@@ -2 +2,2 @@\n new\n+newer\n"),
    diff("e3", `${cwd}/b.rs`, "@@ -1 +1 @@\n-a\n+b\n"),
  ]);
  const page = await open(session);
  await link(page, "Changes").click();
  await see(page, /home folder.*edits that tools reported/);
  await see(page, "2 files edited");
  assert.deepEqual(await page.locator("summary").allTextContents(), ["b.rs+1 −1", "src/a.rs+2 −1"]);
  await checkView(page);
});

atBothSizes("text from agents, tools and people stays text", async ({ world, open }) => {
  const markup = '<img src="https://example.com/x.png" onerror="document.title=1"><script>document.title=1</script>';
  const session = await world.session({ title: "<b>title</b>" });
  await session.emit([
    ...["prompt", "reply", "notice", "output"].map((kind) => ({ kind, text: markup })),
    {
      kind: "reply",
      text: "[one](javascript:alert(1)) [two]( JaVaScRiPt:alert(1)) [three](/#code=x) <javascript:alert(1)>",
    },
    { kind: "reply", text: `![picture](https://example.com/y.png)\n\n\`\`\`html\n${markup}\n\`\`\`` },
    { kind: "tool_call", call: "c", tool: markup, summary: markup, input: markup },
    { kind: "tool_result", call: "c", ok: true, text: markup },
  ]);
  const page = await open(session);
  const view = timeline(page);
  await view.locator(".syntax-name").first().waitFor();
  await page.getByRole("heading", { name: "<b>title</b>" }).waitFor();
  assert.equal(await page.locator("#app :is(img, script)").count(), 0);
  assert.deepEqual(await view.getByRole("link").allTextContents(), ["Image: picture"]);
  assert.equal((await view.textContent()).split(markup).length - 1, 8);
  const policy = (await page.request.get(page.url())).headers()["content-security-policy"];
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*/);
});

pageTest("what would take the page minutes to draw is shown plainly, or on request", DESK, async ({ world, open }) => {
  const session = await world.session();
  const tangled = [`${"|a".repeat(600)}\n${"|-".repeat(600)}\n${"x\n".repeat(600)}`, `${"> ".repeat(800)}deep`];
  const long = "x".repeat(100_000);
  await session.emit([
    ...tangled.map((text) => ({ kind: "reply", text })),
    { kind: "reply", text: `|a|b|\n|-|-|\n${"|1|2|\n".repeat(300)}\n- a\n  - b\n    - **c _d_**` },
    { kind: "reply", text: `\`\`\`java\nclass ${"a".repeat(20_000)}!\n\`\`\`\n\`\`\`java\nenum B {}\n\`\`\`` },
    diff("edit", "a.min.js", `@@ -1 +1 @@\n-a\n+${long}\n`),
    { kind: "output", text: `${long} the end` },
  ]);
  const view = timeline(await open(session));
  await see(view, "enum");
  await view.locator(".syntax-keyword").first().waitFor();
  assert.deepEqual(await view.locator(".syntax-keyword").allTextContents(), ["enum"]);
  assert.deepEqual(await view.locator(".markdown.as-written").allTextContents(), tangled);
  assert.equal(await view.locator("td, li li li em").count(), 601);
  assert.ok(!(await view.textContent()).includes(long));
  await button(view, "Show all 100,008 characters").click();
  await see(view, "the end");
});

pageTest("past its limit a reply, code, a diff or a link is plain text", DESK, async ({ world, open }) => {
  const session = await world.session();
  const padded = (text, length) => text.padEnd(length, `\n${"a ".repeat(200)}a`).replace(/\s$/, "a");
  const added = (count) => `@@ -0,0 +1,${count} @@\n${"+a\n".repeat(count)}`;
  const replies = (name, extra) => [
    padded(`**${name}**`, 200_000 + extra),
    `\`\`\`java\n${padded(extra ? "class" : "enum", 30_000 + extra)}\n\`\`\``,
    `[${name}](${"https://example.com/".padEnd(8000 + extra, "a")})`,
  ];
  await session.emit([
    ...[...replies("past", 1), ...replies("within", 0)].map((text) => ({ kind: "reply", text })),
    diff("long", "long", added(3001)),
    diff("short", "short", added(2)),
  ]);
  const view = timeline(await open(session));
  await view.locator(".syntax-keyword").first().waitFor();
  assert.deepEqual(await view.locator("strong, .syntax-keyword, .markdown a").allTextContents(), ["within", "enum", "within"]);
  await view.locator("summary").first().click();
  await view.locator("pre", { hasText: "+1,3001" }).waitFor();
  assert.equal(await view.locator(".added").count(), 2);
});

atBothSizes(
  "100,000 events open as a few, follow the end, and scroll back in a bounded page",
  async ({ world, open }) => {
    const session = await world.session();
    await session.emit(lines(0, 100_000));
    const page = await open(session);
    const view = timeline(page);
    const numbers = async () =>
      (await view.locator(".is-output").allTextContents()).map((text) => Number(text.slice(5)));
    const inView = (text) =>
      until(`${text} to be in view`, () =>
        view.getByText(text, { exact: true }).evaluate((row) => {
          const [own, frame] = [row, row.closest(".scroller")].map((element) => element.getBoundingClientRect());
          return own.top >= frame.top - 1 && own.bottom <= frame.bottom + 1;
        }),
      );
    await inView("line 99999");
    assert.ok((await numbers()).length <= 200);

    await session.emit(lines(100_000, 100_050));
    await inView("line 100049");

    for (let turn = 0; turn < 6; turn++) {
      const [first] = await numbers();
      await view.evaluate((scroller) => scroller.scrollTo(0, 0));
      await until("older rows", async () => (await numbers())[0] < first);
      await inView(`line ${first}`);
    }
    const held = await numbers();
    assert.ok(held.length <= 800);
    assert.deepEqual(
      held,
      held.map((_, index) => held[0] + index),
    );

    await session.emit([...lines(100_050, 100_060), { kind: "model", model: "later" }]);
    await see(status(page), "later");
    await inView(`line ${held[200]}`);
    await view.evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
    await until("newer rows", async () => (await numbers()).at(-1) > held.at(-1));
    await button(page, "Jump to latest").click();
    await inView("line 100059");
    await gone(button(page, "Jump to latest"));
  },
);
