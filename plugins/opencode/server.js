// live's plugin for OpenCode's server, where the tools run. OpenCode starts it once for each folder.

import { launch } from "../common/launch.js";
import { Link } from "../common/link.js";
import { process } from "../common/system.js";
import { Calls } from "./calls.js";
import { Prompts } from "./prompts.js";
import { Sessions } from "./sessions.js";
import { Terminal, ordersFor, reportReady } from "./steering.js";
import { Turns } from "./turns.js";

/** The launcher denies every tool under this key, so that none runs if this plugin does not load. */
const BACKSTOP = "* *";

/** @param {OpenCode.Config} config */
function liftBackstop(config) {
  delete config.permission?.[BACKSTOP];
  for (const agents of [config.agent ?? {}, config.mode ?? {}]) {
    for (const [name, agent] of Object.entries(agents)) {
      delete agent.permission?.[BACKSTOP];
      // The launcher names every agent that may exist, and naming one would create it.
      const isUnset = (/** @type {unknown} */ value) => value === undefined || JSON.stringify(value) === "{}";
      if (Object.values(agent).every(isUnset)) delete agents[name];
    }
  }
}

/**
 * @param {OpenCode.Event} event
 * @param {Turns} turns
 * @param {Prompts} prompts
 */
async function follow({ type, properties }, turns, prompts) {
  const { sessions, link } = turns;
  switch (type) {
    case "session.created":
    case "session.updated": {
      const { info } = properties;
      sessions.known.set(info.id, info);
      if (type === "session.created") sessions.created.add(info.id);
      if (info.id === sessions.current && info.cost) link.report({ type: "state", cost: info.cost });
      return;
    }
    case "session.status":
      if (properties.status.type === "idle") prompts.abandon(properties.sessionID);
      return turns.status(properties);
    case "session.error":
      return turns.failed(properties);
    case "session.compacted":
      if (sessions.subagent(properties.sessionID)) return;
      return link.report({ type: "notice", text: "The conversation was compacted" });
    case "todo.updated":
      if (sessions.subagent(properties.sessionID)) return;
      return link.report({ type: "state", tasks: properties.todos });
    case "message.updated":
      return turns.message(properties.info);
    case "message.part.updated":
      return turns.part(properties.part);
    case "message.part.delta":
      return turns.delta(properties);
    case "permission.asked":
      return prompts.permission(properties);
    case "permission.replied":
      return prompts.answered(properties.requestID, properties.reply !== "reject");
    case "question.asked":
      return prompts.questions(properties);
    case "question.replied":
      return prompts.answered(properties.requestID, true, properties.answers.map((labels) => labels.join(", ")));
    case "question.rejected":
      return prompts.answered(properties.requestID, false);
  }
}

/** @type {OpenCode.Plugin} */
async function server({ client, directory, worktree }) {
  const link = new Link();
  const sessions = new Sessions(client, link);
  const calls = new Calls(sessions, directory);
  const [turns, prompts] = [new Turns(calls), new Prompts(calls, worktree)];
  await link.open(directory);
  const terminal = !link.nested && "OPENCODE_TUI_CONFIG" in launch.environment ? new Terminal(link) : undefined;
  link.orders = ordersFor(sessions, terminal);
  // A request fails when its prompt or its folder has gone meanwhile, which leaves nothing to do.
  const ignore = () => {};
  if (!launch.headless && !link.nested) setTimeout(() => reportReady(sessions, terminal).catch(ignore));
  return {
    async config(config) {
      if (launch.socket) liftBackstop(config);
      calls.servers = Object.keys(config.mcp ?? {});
      for (const server of Object.values(config.mcp ?? {})) {
        if (server.type === "local") server.environment = { ...launch.environment, ...server.environment };
      }
    },
    event: ({ event }) => follow(event, turns, prompts).catch(ignore),
    async dispose() {
      for (const work of sessions.busy.values()) work.abort();
      terminal?.close();
      await link.close();
    },
    async "chat.message"(_, { message, parts }) {
      // A drop-in plugin outlives a keeper that was killed.
      await link.open(directory);
      await turns.prompted(message, parts);
    },
    async "chat.params"({ sessionID, message, model }) {
      // The request for a title goes to another model.
      if (!sessions.subagent(sessionID) && model.id === message.model.modelID) turns.window = model.limit.context;
    },
    async "shell.env"(_, { env }) {
      for (const [name, value] of Object.entries(launch.environment)) {
        // OpenCode reads its own variables again when it reloads, so those stay in this process.
        if (name.startsWith("OPENCODE_")) env[name] = value;
        else delete process.env[name];
      }
    },
    "tool.execute.before": (call, { args }) => calls.hold(call, args),
    "tool.execute.after": async (call, output) => calls.returned(call, output ?? {}),
  };
}

export default { id: launch.socket ? "live" : "live-drop-in", server };
