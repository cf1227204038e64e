// Holds the calls that OpenCode would run without asking: its shell lets `> FILE` and `cd` through, and custom tools
// never ask. The plugin runs in the process that speaks ACP, so it asks `live` over the same pipes.

import process from "node:process";
import { createInterface } from "node:readline";

/** The built-in tools that always ask by themselves, and the two that change nothing. */
const NOT_HELD = "read glob grep edit write apply_patch webfetch websearch skill lsp task todowrite invalid".split(" ");
const OPTIONS = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, kind, name: kind }));

// The launcher lists the variables that are for OpenCode's start alone, this one among them. Without it the plugin does
// nothing, as in an OpenCode that a command starts.
const startVariables = process.env.LIVE_OPENCODE_START?.split(" ").filter(Boolean) ?? [];

/** @type {Map<string, (allowed: boolean) => void>} */
const waiting = new Map();
let listening = false;

/** @param {object} message */
function send(message) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

/** @param {string} line */
function hear(line) {
  let message;
  try {
    message = JSON.parse(line);
  } catch {
    // The plugin may have started listening in the middle of a line.
    return;
  }
  waiting.get(message.id)?.(message.result?.outcome?.optionId === "allow_once");
  waiting.delete(message.id);
}

/**
 * Resolves to whether `live` allows the call.
 * @param {OpenCode.ToolCall} call
 * @param {unknown} args
 * @returns {Promise<boolean>}
 */
function ask({ tool, sessionID, callID }, args) {
  // Not at load: OpenCode reads stdin only later, and would miss its first messages.
  if (!listening) createInterface({ input: process.stdin }).on("line", hear);
  listening = true;
  const id = `live-${crypto.randomUUID()}`;
  const toolCall = { toolCallId: callID, title: tool, kind: tool === "bash" ? "execute" : "other", rawInput: args };
  return new Promise((resolve) => {
    waiting.set(id, resolve);
    send({ id, method: "session/request_permission", params: { sessionId: sessionID, toolCall, options: OPTIONS } });
  });
}

/**
 * Moves the launcher's permissions to the end, where they win. Other plugins and the `mode` setting add theirs later.
 * @param {OpenCode.Config} config
 */
function putOurPermissionsLast(config) {
  /** @type {OpenCode.Config} */
  const ours = JSON.parse(process.env.OPENCODE_CONFIG_CONTENT ?? "{}");
  for (const [name, { permission }] of Object.entries(ours.agent ?? {})) {
    const agent = config.agent?.[name];
    if (!agent || !permission) continue;
    const theirs = Object.entries(agent.permission ?? {}).filter(([key]) => !(key in permission));
    agent.permission = { ...Object.fromEntries(theirs), ...permission };
  }
}

/**
 * MCP servers start before the variables can be removed. npm ignores an empty one.
 * @param {OpenCode.Config} config
 */
function hideStartVariablesFromServers(config) {
  const blanks = Object.fromEntries(startVariables.map((name) => [name, ""]));
  for (const server of Object.values(config.mcp ?? {})) {
    if (server.type === "local") server.environment = { ...blanks, ...server.environment };
  }
}

/** @type {OpenCode.Plugin} */
export const LiveGate = async ({ client }) => {
  if (startVariables.length === 0) return {};
  send({ method: "_live/plugin_loaded" });
  return {
    config: async (config) => {
      putOurPermissionsLast(config);
      hideStartVariablesFromServers(config);
    },
    "tool.execute.before": async (call, { args }) => {
      // Not at load: OpenCode tries its install again when it opens the session.
      for (const name of startVariables) delete process.env[name];
      // MCP tools are not in this list, and always ask. A custom tool that replaces a built-in one is in it twice.
      const { data: registered } = await client.tool.ids({ throwOnError: true });
      const count = registered.filter((tool) => tool === call.tool).length;
      const held = count > (NOT_HELD.includes(call.tool) ? 1 : 0);
      if (held && !(await ask(call, args))) throw new Error("The user rejected permission to use this tool call.");
    },
  };
};
