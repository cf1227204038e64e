// Carrying out the keeper's orders through OpenCode's server, with no keystrokes.

import { launch } from "../common/launch.js";
import { modelNamed } from "../common/models.js";
import { waitUntil, within } from "../common/system.js";
import { modeOfAgent, nameOfModel } from "./sessions.js";

/** The terminal's plugin loads a second or two after the server's. */
const TERMINAL_START_MS = 15_000;
const ORDER_MS = 8000;
/** OpenCode refuses a command at once, but answers one that it has taken only when its turn has ended. */
const REFUSAL_MS = 300;
const COMPACT = { name: "compact", description: "Summarise the conversation to free up context" };
const CLEAR = { name: "clear", description: "Start a new conversation" };

/** The server's side of `terminal.js`, which runs on another thread. */
export class Terminal {
  /** @type {OpenCode.Choices | undefined} Missing until its plugin has loaded, and for good in a drop-in. */
  choices;
  /** The agent to return to from plan mode. */
  workingAgent = "build";
  #channel = new BroadcastChannel("live");
  #sent = 0;
  #answered = 0;

  /** @param {import("../common/link.js").Link} link */
  constructor(link) {
    this.#channel.onmessage = (/** @type {MessageEvent<{ number?: number, choices?: OpenCode.Choices }>} */ { data }) => {
      if (!data.choices) return;
      const { agent, model } = (this.choices = data.choices);
      if (agent && agent !== "plan") this.workingAgent = agent;
      link.report({ type: "state", mode: modeOfAgent(agent), model: model && nameOfModel(model) });
      this.#answered = data.number ?? this.#answered;
    };
    this.#channel.postMessage({});
  }

  /** @param {OpenCode.TerminalOrder} order */
  async order(order) {
    if (!this.choices) throw new Error("opencode's terminal has not loaded live's plugin");
    const number = ++this.#sent;
    this.#channel.postMessage({ ...order, number });
    if (!(await waitUntil(ORDER_MS, () => this.#answered >= number))) throw new Error("opencode's terminal hangs");
    return this.choices;
  }

  close() {
    this.#channel.close();
  }
}

/** @param {import("./sessions.js").Sessions} sessions */
async function listModels(sessions) {
  /** @type {{ providers: { id: string, models: Record<string, { name: string }> }[] }} */
  const { providers } = await sessions.request("GET", "/config/providers");
  return providers.flatMap(({ id: providerID, models }) =>
    Object.entries(models).map(([modelID, { name }]) => {
      const model = { providerID, modelID };
      return { id: nameOfModel(model), label: name, model };
    }),
  );
}

/**
 * Reports what can be ordered, once it can be.
 * @param {import("./sessions.js").Sessions} sessions
 * @param {Terminal | undefined} terminal
 */
export async function reportReady(sessions, terminal) {
  const hasTerminal = terminal && (await waitUntil(TERMINAL_START_MS, () => terminal.choices));
  /** @type {{ name: string, description?: string }[]} */
  const own = await sessions.request("GET", "/command");
  const commands = [COMPACT, ...(hasTerminal ? [CLEAR] : []), ...own].map(({ name, description }) => ({ name, description }));
  const models = (await listModels(sessions)).map(({ id, label }) => ({ id, label }));
  sessions.link.report({ type: "state", ready: true, commands, models });
}

/**
 * The conversation that the terminal shows, and what it would prompt with. At the start screen, a new one is opened.
 * @param {import("./sessions.js").Sessions} sessions
 * @param {Terminal | undefined} terminal
 */
async function destination(sessions, terminal) {
  const last = sessions.prompts.get(sessions.current ?? "");
  const { sessionID, ...choices } = terminal?.choices
    ? await terminal.order({})
    : { sessionID: last?.sessionID, agent: last?.agent, model: last?.model, variant: last?.model.variant };
  if (sessionID) return { path: `/session/${await sessions.root(sessionID)}`, choices };
  /** @type {OpenCode.Session} */
  const { id } = await sessions.request("POST", "/session", {});
  await sessions.request("POST", "/tui/select-session", { sessionID: id });
  return { path: `/session/${id}`, choices };
}

/**
 * @param {import("./sessions.js").Sessions} sessions
 * @param {Terminal | undefined} terminal
 * @returns {Live.Orders}
 */
export function ordersFor(sessions, terminal) {
  /** @param {OpenCode.TerminalOrder} order */
  const orderTerminal = (order) => terminal?.order(order) ?? Promise.reject(new Error("opencode has no terminal"));
  /** @type {Live.Orders} */
  const orders = {
    async message({ id, text }) {
      const { path, choices } = await destination(sessions, terminal);
      const parts = [{ type: "text", text, metadata: { live: id } }];
      await sessions.request("POST", `${path}/prompt_async`, { ...choices, parts });
    },

    async interrupt() {
      const work = [...sessions.busy];
      await Promise.all(work.map(([id]) => sessions.request("POST", `/session/${id}/abort`)));
      if (await waitUntil(ORDER_MS, () => work.every(([, { signal }]) => signal.aborted))) return;
      throw new Error("the agent was told to stop, but its turn has not ended");
    },

    async model({ name }) {
      const { id, model } = modelNamed(await listModels(sessions), name, terminal?.choices?.model?.providerID);
      const now = (await orderTerminal({ model })).model;
      if (!now || nameOfModel(now) !== id) throw new Error(`opencode did not take the model ${id}`);
    },

    async plan({ on }) {
      const agent = on ? "plan" : terminal?.workingAgent;
      if ((await orderTerminal({ agent })).agent !== agent) throw new Error(`opencode has no agent ${agent}`);
    },

    async command({ name, arguments: text }) {
      if (name === CLEAR.name) {
        await orderTerminal({ command: "session.new" });
        return sessions.link.report({ type: "cleared" });
      }
      const { path, choices } = await destination(sessions, terminal);
      const model = choices.model && nameOfModel(choices.model);
      const running =
        name === COMPACT.name
          ? sessions.request("POST", `${path}/summarize`, choices.model)
          : sessions.request("POST", `${path}/command`, { ...choices, model, command: name, arguments: text });
      await within(REFUSAL_MS, running);
    },
  };
  return launch.headless ? {} : orders;
}
