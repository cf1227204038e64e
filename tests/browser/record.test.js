// Subagents, the states of calls, forms and pictures.
import assert from "node:assert/strict";
import path from "node:path";
import { atBothSizes, button, card, checkView, gone, newDevice, pageTest, PHONE, see, status, visit } from "./support/browser.js";
import { REPOSITORY, until } from "./support/world.js";

const row = (page, text) => page.locator(".rows > .row").filter({ hasText: text });
const call = (id, summary, more) => ({ kind: "tool_call", call: id, tool: "Bash", summary, input: {}, ...more });
const result = (id, more) => ({ kind: "tool_result", call: id, ok: true, text: "", ...more });
const hook = (session, program, payload) =>
  session.world.must([program, "claude"], { ...session.inside, input: JSON.stringify({ cwd: session.cwd, ...payload }) });

atBothSizes("each subagent is one row, the same after a reload, and every call says how it stands", async ({ world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const launch = (subagent, task) => [
    call(`launch ${subagent}`, task, { tool: "Agent" }),
    result(`launch ${subagent}`, { text: "Started in the background" }),
    { kind: "subagent_start", subagent, call: `launch ${subagent}`, name: "Explore", task },
  ];
  const step = (subagent, id) => [call(id, `grep ${id}`, { subagent }), result(id, { subagent })];
  await session.emit([
    { kind: "prompt", text: "Why is checkout slow?" },
    ...launch("a1f3", "Profile the cart"),
    ...launch("b7c2", "Read the payment docs"),
    call("server", "npm run dev"),
    call("lint", "npm run lint"),
    result("lint", { ok: false, unfinished: true, text: "the turn was interrupted" }),
    { kind: "reply", text: "Two subagents are looking." },
    { kind: "turn_end" },
    ...Array.from({ length: 300 }, (_, index) => [...step("a1f3", `a${index}`), ...step("b7c2", `b${index}`)]).flat(),
    { kind: "reply", subagent: "a1f3", text: "The cart sorts **twice**.\n\n- once in `total()`\n- again in `render()`\n- and both copy the list" },
    { kind: "subagent_end", subagent: "a1f3", outcome: "done" },
    { kind: "reply", text: "One has reported." },
  ]);
  const expected = new RegExp(
    [
      "Why is checkout slow",
      "npm run devRunning",
      "npm run lintNever finished\\d+:\\d\\d",
      "Two subagents are looking",
      "Subagent Profile the cart Explore300 tool callsDone.*The cart sorts",
      "One has reported",
      "Subagent Read the payment docs Explore300 tool callsRunning.*grep b299",
    ].join(".*"),
    "s",
  );
  const timeline = page.getByRole("region", { name: "Timeline" });
  for (const reload of [false, true]) {
    if (reload) await page.reload();
    await until("the rows", async () => expected.test(await timeline.textContent()));
    assert.equal(await row(page, "Profile the cart").count(), 1);
    await see(status(page), /^Working$/);
  }

  const asking = { agent_id: "b7c2", agent_type: "Explore", tool_name: "Bash", tool_input: { command: "touch x" }, tool_use_id: "x" };
  const gate = hook(session, "live-gate", { hook_event_name: "PreToolUse", ...asking });
  await see(card(page, "touch x"), "Subagent: Read the payment docs");
  await see(row(page, "Read the payment docs"), "Waiting for an answer");
  await checkView(page);
  await button(page, "Allow").click();
  await gate;

  await world.live("send", session.id, "hello");
  await see(timeline, "Shown in the terminal, not typed");
  await world.live("stop", session.id);
  await see(row(page, "Read the payment docs"), /^Stopped/);
  await see(row(page, "npm run dev"), "Never finished");
  await see(status(page), /^Ended$/);
  assert.doesNotMatch(await timeline.textContent(), /exit|Running|a1f3/);
  await row(page, "Profile the cart").locator("summary").click();
  await page.getByRole("region", { name: "Report" }).locator("strong", { hasText: "twice" }).waitFor();
  await see(timeline, "Started in the background");
});

pageTest("a form takes only what fits its fields, and a tool's picture is shown to the owner", PHONE, async ({ t, world, open }) => {
  const session = await world.session();
  const page = await open(session);
  const properties = {
    seats: { type: "integer", title: "Seats", minimum: 1, maximum: 8 },
    place: { type: "string", title: "Place", enum: ["in", "out"], enumNames: ["Inside", "Terrace, heated"] },
    note: { type: "string", title: "Note" },
  };
  const form = { mcp_server_name: "table", message: "Book a table", requested_schema: { properties, required: ["seats", "place"] } };
  const gate = hook(session, "live-gate", { hook_event_name: "Elicitation", ...form });
  await page.getByRole("textbox", { name: /^Seats/ }).fill("9");
  await page.getByRole("radio", { name: "Terrace, heated" }).check();
  assert.equal(await card(page, "Book a table").getByRole("textbox").count(), 2);
  await button(page, "Send answer").click();
  await see(page, /seats takes a whole number, from 1 to 8/i);
  await checkView(page);
  await page.getByRole("textbox", { name: /^Seats/ }).fill("4");
  await button(page, "Send answer").click();
  assert.deepEqual(JSON.parse(await gate).hookSpecificOutput.content, { seats: 4, place: "out" });

  const base64 = await world.must(["sh", "-c", '"$0" png | base64 | tr -d "\\n"', path.join(REPOSITORY, "tests/tools/mcp-server")]);
  const read = { tool_name: "Read", tool_input: { file_path: "a.png" }, tool_use_id: "read" };
  await hook(session, "live-hook", { hook_event_name: "PostToolUse", ...read, tool_response: { type: "image", file: { base64 } } });
  await button(page, "Enlarge the picture").click();
  await until("the picture", () => page.getByRole("dialog").getByRole("img").evaluate((image) => image.naturalWidth === 240));
  await checkView(page);
  await button(page, "Close").click();
  await gone(page.getByRole("dialog"));

  const [{ link }] = await world.json("share", session.id, "--name", "guest");
  const guest = await visit(await newDevice(t, PHONE), link);
  await see(guest, "1 picture, which only the owner can see");
});
