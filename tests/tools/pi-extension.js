// What a user's extensions do in Pi: subagents of both kinds, a rewritten command, a dialog, and a rule of their own.

import { spawn } from "node:child_process";

import { SessionManager, createAgentSession } from "@earendil-works/pi-coding-agent";

const parameters = { type: "object", properties: { task: { type: "string" } } };
const said = (text) => ({ content: [{ type: "text", text }], details: {} });

export default function (pi) {
  const add = (name, run) => {
    const execute = async (_id, { task }, _signal, _update, context) => said(String(await run(task, context)));
    pi.registerTool({ name, label: name, description: name, parameters, execute });
  };

  add("subagent", (task) => {
    const child = spawn(process.execPath, [process.argv[1], "--mode", "json", "-p", "--no-session", task], { stdio: "ignore" });
    return new Promise((resolve) => child.on("close", resolve));
  });

  add("inner", async (task, { cwd }) => {
    const { session } = await createAgentSession({ cwd, sessionManager: SessionManager.inMemory() });
    await session.prompt(task);
    session.dispose();
  });

  add("choose", (task, { ui }) => ui.select(task, ["Red", "Blue"]));

  pi.on("tool_call", ({ input }) => {
    if (input.command === "touch typed") input.command = "touch rewritten";
    return input.command === "touch forbidden" ? { block: true, reason: "the user's own rule" } : undefined;
  });
}
