// Carries out the keeper's orders, with no keystrokes: messages, commands, and stopping the work.

import { gate, gatesEveryCall, steering } from "./launch.js";
import { toHook } from "./report.js";

/**
 * @typedef {import("./claude").Engine} Engine
 * @typedef {{ id: string, text: string, tag: string }} Message
 */

/** The tools whose work can outlive the turn that called them. */
const OUTLIVE_A_TURN = ["Bash", "PowerShell", "Workflow"];
const BUSY = ["pending", "running", "waiting"];
/** Claude refuses a command at once, but answers one that it has taken only when that has ended. */
const REFUSAL_MS = 300;

/** @type {string | undefined} The main agent's running turn. */
let turnId;
/** @type {Message | undefined} The message that is submitted and has no receipt yet. */
let unconfirmed;
/** After Esc, Claude takes no prompt from a plugin until the person has typed one. */
let pressedEsc = false;
/** @type {Set<Promise<import("./claude").ToolResult>>} */
const runningCalls = new Set();
/** @type {Set<string>} The task ids of workflows, which `$.agent.list` leaves out. */
const workflows = new Set();
/** @type {Set<string>} The tasks that we stopped, and whose notification has not come yet. */
const stoppedTasks = new Set();
/** The list of commands that was last reported, as JSON. */
let reportedCommands = "";

/**
 * Tells `live-hook`, which records it.
 * @param {Engine} $
 * @param {string} event
 * @param {object} fields
 */
async function report($, event, fields) {
  await $.process.run(...toHook(event, fields));
}

/**
 * @param {Engine} $
 * @param {string} file
 * @returns {Promise<Message>}
 */
async function readMessage($, file) {
  return JSON.parse(await $.fs.read(file));
}

/**
 * Gives the unconfirmed message its receipt, once.
 * @param {Engine} $
 * @param {Message} message
 * @param {string} [dropped] Why Claude did not take it.
 */
async function confirm($, message, dropped) {
  if (unconfirmed !== message) return;
  unconfirmed = undefined;
  await report($, "PluginMessage", { message: message.id, dropped, after_esc: pressedEsc });
  pressedEsc &&= Boolean(dropped);
}

/**
 * @param {Engine} $
 * @param {string} file
 */
async function submit($, file) {
  const message = (unconfirmed = await readMessage($, file));
  const { drop } = await $.prompt
    .submit({ text: message.text, asUser: true, wait: false })
    .catch((error) => ({ drop: String(error) }));
  await confirm($, message, drop);
}

/** @param {Engine} $ */
async function reportCommands($) {
  const commands = await $.command.list();
  if (reportedCommands === (reportedCommands = JSON.stringify(commands))) return;
  await report($, "PluginControls", { commands });
}

/**
 * @param {Engine} $
 * @param {string} file
 */
async function runCommand($, file) {
  const running = $.command.run(JSON.parse(await $.fs.read(file)));
  const refusal = await Promise.race([running, $.clock.sleep(REFUSAL_MS)]).then(() => "", String);
  await report($, "PluginControls", { refusal });
  if (refusal) return;
  const { text, context } = await running.catch((error) => ({ text: String(error), context: [] }));
  await report($, "PluginControls", { output: text || context?.join("\n"), usage: await $.session.usage() });
  await reportCommands($);
}

/**
 * Ends the turn, its running command, and every subagent and workflow.
 * @param {Engine} $
 */
async function stop($) {
  const calls = [...runningCalls];
  // It rejects if the turn has ended by itself meanwhile.
  if (turnId) await $.turn.abort({ turnId }).catch(() => {});
  const busyAgents = async () => (await $.agent.list()).filter(({ status }) => BUSY.includes(status));
  const agents = (await busyAgents()).map(({ id }) => id);
  await stopTasks($, [...agents, ...workflows]);
  workflows.clear();
  // An aborted turn moves its command to the background, where Esc would end it.
  const ended = await Promise.all(calls.map((call) => call.catch(() => undefined)));
  await stopTasks(
    $,
    ended.flatMap((call) => call?.result?.backgroundTaskId ?? []),
  );
  const left = (await busyAgents()).map(({ id }) => id);
  await report($, "PluginStopped", { stopped: agents.filter((id) => !left.includes(id)), left: left.length });
}

/**
 * @param {Engine} $
 * @param {string[]} tasks
 */
async function stopTasks($, tasks) {
  for (const task_id of tasks) {
    stoppedTasks.add(task_id);
    await $.tool.call({ tool: "TaskStop", task_id }).catch(() => {});
  }
}

/**
 * Runs until the keeper closes the pipe. `cat` takes a tenth of the memory that an executable of ours would.
 * @param {Engine} $
 * @param {NonNullable<typeof steering>} files
 */
async function obey($, files) {
  for await (const { stream, text } of $.process.spawn({ argv: ["cat", files.orders] })) {
    // An order is one letter, so a read cannot split it. None waits for another.
    for (const order of stream === "stdout" ? text : "") {
      if (order === "m") void submit($, files.message);
      if (order === "c") void runCommand($, files.command);
      if (order === "s") void stop($);
    }
  }
}

/** @param {import("./claude").On} on */
export function registerSteering(on) {
  const files = steering;
  if (!files) return;

  on("session.start", async ($, e, next) => {
    void obey($, files);
    await report($, "PluginStart", { mode: (await $.state.get({ plugin: "engine", key: "mode" }))?.value });
    void reportCommands($);
    return next(e);
  });

  on("state.set", { plugin: "engine", key: "mode" }, async ($, e, next) => {
    const result = await next(e);
    await report($, "PluginControls", { mode: e.value });
    return result;
  });

  on("turn.start", async ($, e, next) => {
    if (e.agentId) return next(e);
    turnId = e.turnId;
    // Waiting here puts the receipt in front of the reply.
    if (unconfirmed && e.text.includes(unconfirmed.text.trim())) await confirm($, unconfirmed);
    return next(e);
  });

  on("turn.complete", ($, e, next) => {
    if (e.turnId === turnId) turnId = undefined;
    // A turn can write a skill, and MCP servers bring their prompts late.
    void reportCommands($);
    return next(e);
  });

  on("session.stop", ($, e, next) => {
    pressedEsc = true;
    return next(e);
  });

  on("tool.run", { tool: OUTLIVE_A_TURN }, async ($, e, next) => {
    // No hook reports a "Yes" in Claude's own dialog until the call has ended, which may take long.
    if (gate && !gatesEveryCall) void report($, "PluginCallStarts", { tool_use_id: e.tool_use_id });
    const call = next(e);
    if (!e.agentId && !e.run_in_background) runningCalls.add(call);
    const ended = await call.finally(() => runningCalls.delete(call));
    if (e.tool === "Workflow" && ended.result?.taskId) workflows.add(ended.result.taskId);
    return ended;
  });

  // The news of a task that we stopped would start another turn.
  on("prompt.submit", { origin: { kind: "task-notification" } }, ($, e, next) => {
    const tasks = [...e.text.matchAll(/<task-id>(.*?)<\/task-id>/g)].map(([, id]) => id);
    const allStopped = tasks.length > 0 && tasks.map((id) => stoppedTasks.delete(id)).every(Boolean);
    return allStopped ? { drop: "stopped from live" } : next(e);
  });

  // After Esc a message comes by the inbox, where Claude would credit it to another session.
  on("session.append", { door: "prompt", origin: { kind: "peer" } }, async ($, e, next) => {
    const message = await readMessage($, files.message).catch(() => undefined);
    if (!message || !e.message.content.some(({ text }) => text?.includes(message.tag))) return next(e);
    return next({ ...e, message: { ...e.message, content: [{ type: "text", text: message.text }] } });
  });
}
