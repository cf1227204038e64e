// Carries out the keeper's orders with no keystrokes, and reports what Copilot's transcript lacks.
// It asks for no capability, so it cannot allow a call. `shared/agents/copilot/link.rs` is the other side.

import net from "node:net";
import process from "node:process";

import { joinSession } from "@github/copilot-sdk/extension";

const DIALOGS = /^(elicitation|user_input|exit_plan_mode)\./;
const STATES = [
  "user.message",
  "assistant.turn_start",
  "session.idle",
  "session.mode_changed",
  "session.model_change",
  "model.call_failure",
  "assistant.usage",
];

const session = await joinSession({});
const { rpc } = session;
const keeper = net.connect(process.env.LIVE_COPILOT_SOCKET ?? "");

/** @type {Record<string, (details: never) => Promise<unknown>>} */
const orders = {
  /** @param {string} prompt */
  send: (prompt) => session.send({ prompt, mode: "immediate" }),
  // These end only after any hook that waits, which is the keeper's to end.
  stop: async () => void Promise.allSettled([session.abort(), rpc.cancelAllBackgroundAgents()]),
  /** @param {string} modelId */
  model: async (modelId) => requireDone(await rpc.model.switchTo({ modelId })),
  /** @param {string} mode */
  mode: async (mode) => requireDone(await rpc.mode.set({ mode })),
  /** @param {string} command */
  command: (command) => rpc.commands.enqueue({ command }),
  elicitation: (answer) => rpc.ui.handlePendingElicitation(answer),
  user_input: (answer) => rpc.ui.handlePendingUserInput(answer),
  exit_plan_mode: (answer) => rpc.ui.handlePendingExitPlanMode(answer),
};

/** @param {{ confirmation?: object }} outcome */
function requireDone({ confirmation }) {
  if (confirmation) throw new Error("the conversation is too long for that model; compact it first");
}

/**
 * @param {string} type
 * @param {object} data
 * @param {string} [agentId]
 */
function report(type, data, agentId) {
  keeper.write(`${JSON.stringify({ type, data, agentId })}\n`);
}

/** @param {{ number: number, order: string, details: never }} given */
async function obey({ number, order, details }) {
  const error = await orders[order](details).then(() => undefined, String);
  report("done", { number, error });
}

/** Copilot keeps its task list in the session's database. */
async function reportTasks() {
  const { rows } = await rpc.plan.readSqlTodos();
  report("tasks", { rows: rows.map(({ title, status }) => ({ title, status: status === "done" ? "completed" : status })) });
}

async function reportCommands() {
  report("commands", await rpc.commands.list());
}

let unread = "";
keeper.on("error", () => {});
keeper.setEncoding("utf8").on("data", (text) => {
  const lines = (unread + text).split("\n");
  unread = lines.pop() ?? "";
  for (const line of lines) void obey(JSON.parse(line));
});

let hasUsedSql = false;
session.on(({ type, data, agentId }) => {
  if (STATES.includes(type) || DIALOGS.test(type)) report(type, data, agentId);
  hasUsedSql ||= data?.toolName === "sql";
  if (hasUsedSql && type === "assistant.turn_end") {
    hasUsedSql = false;
    reportTasks().catch(() => {});
  }
  // A turn can write a skill.
  if (type === "session.idle") reportCommands().catch(() => {});
});

report("joined", { mode: await rpc.mode.get() });
await reportCommands();
