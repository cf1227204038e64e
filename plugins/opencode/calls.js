// OpenCode's tool calls: holding each at the gate, and reporting its result.

import { admit } from "../common/gate.js";
import { waitUntil } from "../common/system.js";

/** A tool starts a moment before the event that shows it, and so before those of the text that leads up to it. */
const PART_LAG_MS = 250;

/** @param {string} name */
const serverPrefix = (name) => `${name.replace(/[^a-zA-Z0-9_-]/g, "_")}_`;

export class Calls {
  /** @type {string[]} The names of the MCP servers. */
  servers = [];
  /** @type {Map<string, string>} For each subagent, the call that launched it. */
  launchers = new Map();
  /** @type {Map<string, Live.Call>} The calls with no result, by session and OpenCode's id. */
  #open = new Map();
  /** @type {Set<string>} The same keys, for the calls that a message shows. A script's calls are in none. */
  #shown = new Set();
  /** @type {Set<string>} The parts that have their result. OpenCode updates one again when it prunes it. */
  #ended = new Set();
  /** @type {string[] | undefined} */
  #registered;

  /**
   * @param {import("./sessions.js").Sessions} sessions
   * @param {string} cwd
   */
  constructor(sessions, cwd) {
    this.sessions = sessions;
    this.cwd = cwd;
  }

  /**
   * @param {string} sessionID
   * @param {string} tool
   * @param {Record<string, unknown>} input
   * @returns {Live.Call}
   */
  describe(sessionID, tool, input) {
    const [subagent, plans] = [this.sessions.subagent(sessionID), this.sessions.prompts.get(sessionID)?.agent === "plan"];
    return { id: crypto.randomUUID(), tool, input, cwd: this.cwd, subagent, plans };
  }

  /** @param {OpenCode.Request} request */
  askedAbout({ sessionID, tool }) {
    return this.#open.get(`${sessionID} ${tool?.callID}`);
  }

  /**
   * Throws unless the call may run.
   * @param {OpenCode.ToolCall} asked
   * @param {Record<string, unknown>} input
   */
  async hold({ tool, sessionID, callID }, input) {
    const key = `${sessionID} ${callID}`;
    await waitUntil(PART_LAG_MS, () => this.#shown.has(key));
    // OpenCode runs a tool whose hook returns after the turn was interrupted.
    const signal = this.sessions.busy.get(sessionID)?.signal ?? AbortSignal.abort();
    // MCP tools are not in this list. A custom tool that replaces a built-in one is in it twice.
    /** @type {string[]} */
    const registered = this.#registered ?? (await this.sessions.request("GET", "/experimental/tool/ids"));
    this.#registered = registered;
    const count = registered.filter((id) => id === tool).length;
    const servers = count > 0 ? [] : this.servers.map(serverPrefix).filter((prefix) => tool.startsWith(prefix));
    const server = servers.sort().at(-1)?.slice(0, -1);
    const call = { ...this.describe(sessionID, tool, input), server, custom: count > 1 };
    this.#open.set(key, call);
    await admit(this.sessions.link, call, signal);
  }

  /**
   * @param {OpenCode.ToolCall} asked
   * @param {OpenCode.ToolOutput} output
   */
  returned({ sessionID, callID }, output) {
    const key = `${sessionID} ${callID}`;
    const call = this.#open.get(key);
    if (!call || this.#shown.has(key)) return;
    this.#open.delete(key);
    this.#finish(call, output, true);
  }

  /**
   * @param {OpenCode.ToolPart} part
   * @param {boolean} isModels Whether a model made the call. Otherwise a person typed it, as `!command`.
   */
  update({ id, sessionID, callID, tool, state, metadata }, isModels) {
    if (this.#ended.has(id)) return;
    // The hooks name a command's subtask by its part.
    const keys = [callID, id].map((name) => `${sessionID} ${name}`);
    let call = keys.map((key) => this.#open.get(key)).find(Boolean);
    if (call && state.metadata?.sessionId) this.launchers.set(state.metadata.sessionId, call.id);
    for (const key of keys) this.#shown.add(key);
    if (state.status === "pending" || state.status === "running") return;
    this.#ended.add(id);
    for (const key of keys) {
      this.#shown.delete(key);
      this.#open.delete(key);
    }
    // The turn's end closes it.
    if (state.metadata?.interrupted) return;
    if (!call) {
      call = this.describe(sessionID, tool, state.input);
      this.sessions.link.report({ type: "call", gated: true, ...call });
    }
    this.#finish(call, state, isModels && state.status === "completed" && !metadata?.providerExecuted);
  }

  /**
   * @param {Live.Call} call
   * @param {OpenCode.ToolOutput} result
   * @param {boolean} ran
   */
  #finish({ id, subagent, tool }, { output, error, content, attachments, metadata }, ran) {
    const edited = tool === "edit" && metadata?.filediff ? [metadata.filediff] : [];
    const patched = tool === "apply_patch" && Array.isArray(metadata?.files) ? metadata.files : [];
    this.sessions.link.report({
      type: "result",
      id,
      subagent,
      ran,
      ok: error === undefined && (metadata?.exit === undefined || metadata.exit === 0),
      output: error ?? output ?? content?.map(({ text }) => text ?? "").join("\n") ?? "",
      diffs: [
        ...edited.map(({ file, patch }) => ({ path: file, diff: patch })),
        ...patched.map(({ filePath, movePath, patch }) => ({ path: movePath ?? filePath, diff: patch })),
      ],
      attachments: attachments ?? content,
    });
  }
}
