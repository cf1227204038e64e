// Reporting Pi's turns, and holding its calls at the gate.

import { admit } from "../common/gate.js";
import { launchingCall } from "./subagents.js";

/** @param {Pi.Model} model */
export const nameOfModel = ({ provider, id }) => `${provider}/${id}`;

/** @param {Pi.Message["content"] | undefined} content */
export function textOf(content = []) {
  if (typeof content === "string") return content;
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

export class Recorder {
  /** @type {string | undefined} Our id as a subagent, if the session's own Pi has started this one. */
  subagent;
  /** @type {Map<string, Live.Call>} The calls with no result, by Pi's id. */
  calls = new Map();
  /** How many turns have ended. */
  ends = 0;
  /** @type {"new" | "fork" | "saved"} */
  #origin = "new";
  /** @type {Pi.Message | undefined} */
  #lastReply;

  /**
   * @param {Pi.Api} pi
   * @param {import("../common/link.js").Link} link
   */
  constructor(pi, link) {
    this.pi = pi;
    this.link = link;
  }

  /** @param {Live.Report} report */
  #report(report) {
    this.link.report({ ...report, subagent: this.subagent });
  }

  /**
   * @param {Pi.Events["session_start"]} event
   * @param {Pi.Context} context
   */
  start({ reason }, context) {
    const hasTurns = context.sessionManager.getEntries().some(({ message }) => message?.role === "assistant");
    this.#origin = reason === "fork" ? "fork" : hasTurns ? "saved" : "new";
    // Pi saves a conversation only once it has a reply, so an empty one cannot be resumed.
    if (hasTurns) this.#reportConversation(context);
    else if (reason === "new") this.#report({ type: "cleared" });
    this.measure(context);
  }

  /** @param {Pi.Context} context */
  #reportConversation(context) {
    this.#report({ type: "conversation", id: context.sessionManager.getSessionId(), origin: this.#origin });
  }

  /** @param {Pi.Context} context */
  measure(context) {
    if (this.subagent) return;
    const [entries, used] = [context.sessionManager.getEntries(), context.getContextUsage()];
    this.#report({
      type: "state",
      model: context.model && nameOfModel(context.model),
      context: used && { tokens: used.tokens, window: used.contextWindow },
      cost: entries.reduce((sum, entry) => sum + ((entry.message ?? entry).usage?.cost.total ?? 0), 0),
    });
  }

  /**
   * Returns what the model must be told with the turn's prompt.
   * @param {string} prompt
   * @param {Pi.Context} context
   */
  async prepare(prompt, context) {
    if (this.subagent) {
      this.#report({ type: "subagent", call: launchingCall(), name: "pi", task: prompt });
      return undefined;
    }
    this.#reportConversation(context);
    const { notes } = await this.link.tell({ type: "prepare" });
    return notes?.length ? { message: { customType: "live", content: notes.join("\n\n"), display: false } } : undefined;
  }

  /** @param {Pi.Message} message */
  replied(message) {
    this.#lastReply = message;
    for (const block of typeof message.content === "string" ? [] : message.content) {
      if (block.type === "thinking") this.#report({ type: "thinking", text: block.thinking });
      if (block.type === "text") this.#report({ type: "reply", text: block.text });
    }
    if (!message.usage) return;
    const { input, output, cacheRead, cacheWrite } = message.usage;
    this.#report({ type: "usage", input: input + cacheRead + cacheWrite, output });
  }

  /**
   * @param {boolean | undefined} aborted
   * @param {string} [error]
   */
  end(aborted, error) {
    const last = this.#lastReply;
    const wasStopped = aborted || last?.stopReason === "aborted";
    error ??= last?.stopReason === "error" ? (last.errorMessage ?? "the model gave an error") : undefined;
    this.#report({ type: "end", outcome: wasStopped ? "stopped" : error ? "failed" : "done", error });
    this.#lastReply = undefined;
    this.calls.clear();
    this.ends += 1;
  }

  /**
   * Notes a call, which may never reach the gate: Pi refuses bad arguments first, and so may another extension.
   * @param {Pi.Tool} tool
   * @param {Record<string, unknown>} input
   * @param {Pi.Context} context
   */
  announce({ toolCallId, toolName }, input, { cwd }) {
    const custom = this.pi.getAllTools().find(({ name }) => name === toolName)?.sourceInfo.source !== "builtin";
    const id = this.calls.get(toolCallId)?.id ?? crypto.randomUUID();
    const call = { id, tool: toolName, input, cwd, custom, subagent: this.subagent };
    this.calls.set(toolCallId, call);
    return call;
  }

  /**
   * Throws unless the call may run.
   * @param {Pi.Events["tool_call"]} event
   * @param {Pi.Context} context
   */
  async hold(event, context) {
    await admit(this.link, this.announce(event, event.input, context), context.signal);
  }

  /** @param {Pi.Events["tool_execution_end"]} event */
  finish({ toolCallId, result, isError, durationMs }) {
    const call = this.calls.get(toolCallId);
    if (!call) return;
    this.calls.delete(toolCallId);
    const [path, diff] = [call.input?.path, result?.details?.patch];
    this.#report({ type: "call", gated: true, ...call });
    this.#report({
      type: "result",
      id: call.id,
      ok: !isError,
      ran: durationMs !== undefined,
      output: textOf(result?.content),
      diffs: typeof path === "string" && typeof diff === "string" ? [{ path, diff }] : [],
      attachments: result?.content?.filter(({ type }) => type === "image"),
    });
  }
}
