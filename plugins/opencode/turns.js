// Reporting OpenCode's turns: prompts, text, usage, and the start and end of each session's work.

import { launch } from "../common/launch.js";
import { waitUntil } from "../common/system.js";
import { modeOfAgent, nameOfModel } from "./sessions.js";

/** Another plugin can add a prompt that starts no turn. */
const TURN_START_MS = 10_000;
/** OpenCode tries a refused request again for a long time. After this many attempts, a person is told. */
const STUCK_ATTEMPTS = 2;

export class Turns {
  /** @type {number | undefined} How many tokens the main agent's model takes. */
  window;
  /** @type {Map<string, { part: OpenCode.TextPart, reported: number }>} The parts whose text is still arriving. */
  #texts = new Map();
  /** @type {Set<string>} The messages that a model is writing. */
  #steps = new Set();
  /** @type {Set<string>} The messages that summarise a conversation for its compaction. */
  #summaries = new Set();
  /** @type {Map<string, { outcome: Live.Outcome, error?: string }>} */
  #endings = new Map();
  /** How often a session has begun to work, or has said that it goes on. */
  #starts = 0;
  #isStuck = false;

  /** @param {import("./calls.js").Calls} calls */
  constructor(calls) {
    this.calls = calls;
    this.sessions = calls.sessions;
    this.link = calls.sessions.link;
  }

  /**
   * Reports a prompt that is about to be stored, and adds what the model must be told with it.
   * @param {OpenCode.Message} message
   * @param {OpenCode.Part[]} parts
   */
  async prompted(message, parts) {
    const { sessions, link } = this;
    const id = message.sessionID;
    const { title } = await sessions.get(id);
    sessions.prompts.set(id, message);
    if (sessions.subagent(id)) {
      const [call, task] = [this.calls.launchers.get(id), title.replace(/ \(@.* subagent\)$/, "")];
      return link.report({ type: "subagent", subagent: id, call, name: message.agent, task });
    }
    sessions.current = id;
    const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? [part] : []));
    const text = [...typed.map((part) => part.text), ...parts.flatMap((part) => (part.type === "subtask" ? [part.prompt] : []))];
    if (launch.headless || text.length === 0) return;
    const origin = !sessions.created.has(id) ? "saved" : / \(fork #\d+\)$/.test(title) ? "fork" : "new";
    link.report({ type: "conversation", id, origin });
    link.report({ type: "state", model: nameOfModel(message.model), mode: modeOfAgent(message.agent) });
    const { notes } = await link.tell({ type: "prepare" });
    const sent = typed[0]?.metadata?.live;
    link.report(sent ? { type: "delivered", message: sent } : { type: "prompt", text: text.join("\n") });
    if (notes?.length) {
      // Parts are sorted by id, and this one sorts first.
      const place = { id: parts[0].id.slice(0, -1), sessionID: id, messageID: message.id };
      parts.unshift({ ...place, type: "text", text: notes.join("\n\n"), synthetic: true });
    }
    const starts = this.#starts;
    void waitUntil(TURN_START_MS, () => this.#starts > starts || sessions.busy.has(id)).then((hasStarted) => {
      if (!hasStarted) this.#reportEnd(id);
    });
  }

  /** @param {OpenCode.Events["session.status"]} event */
  status({ sessionID, status }) {
    const { sessions, link } = this;
    const [subagent, work] = [sessions.subagent(sessionID), sessions.busy.get(sessionID)];
    if (status.type === "idle") {
      work?.abort();
      if (sessions.busy.delete(sessionID)) this.#reportEnd(sessionID);
      return;
    }
    this.#starts += 1;
    if (status.attempt === STUCK_ATTEMPTS && !subagent) {
      this.#isStuck = true;
      link.report({ type: "stuck", text: status.message ?? "" });
    }
    if (work) return;
    sessions.busy.set(sessionID, new AbortController());
    this.#endings.delete(sessionID);
    if (!subagent) link.report({ type: "working" });
  }

  /** @param {OpenCode.Events["session.error"]} event */
  failed({ sessionID, error }) {
    if (!sessionID || !error) return;
    const { statusCode, message = error.name } = error.data ?? {};
    const cause = statusCode ? `${statusCode} ${message}` : message;
    const wasStopped = error.name === "MessageAbortedError";
    if (this.#endings.has(sessionID)) return;
    this.#endings.set(sessionID, wasStopped ? { outcome: "stopped" } : { outcome: "failed", error: cause });
  }

  /** @param {OpenCode.Message} message */
  message(message) {
    const { id, sessionID, role, summary, agent } = message;
    const last = this.sessions.prompts.get(sessionID);
    // An approved plan adds a prompt for another agent, which passes no hook.
    if (role === "user" && last && id > last.id && agent !== last.agent) {
      this.sessions.prompts.set(sessionID, message);
      if (sessionID === this.sessions.current && !launch.headless) this.link.report({ type: "state", mode: modeOfAgent(agent) });
    }
    if (role === "assistant" && summary) this.#summaries.add(id);
  }

  /** @param {OpenCode.Part} part */
  part(part) {
    const isModels = this.#steps.has(part.messageID);
    switch (part.type) {
      case "step-start":
        // It goes on after an error, as it does when the context has overflowed.
        this.#endings.delete(part.sessionID);
        if (this.#isStuck) this.link.report({ type: "unstuck" });
        this.#isStuck = false;
        return void this.#steps.add(part.messageID);
      case "step-finish":
        return this.#reportUsage(part);
      case "tool":
        this.#reportTexts(part.sessionID);
        return this.calls.update(part, isModels);
      case "text":
      case "reasoning": {
        const known = this.#texts.get(part.id);
        if (!isModels || this.#summaries.has(part.messageID) || (!known && part.time?.end)) return;
        this.#texts.set(part.id, { part: { ...part }, reported: known?.reported ?? 0 });
        if (!part.time?.end) return;
        this.#reportTexts(part.sessionID);
        this.#texts.delete(part.id);
      }
    }
  }

  /** @param {OpenCode.Events["message.part.delta"]} event */
  delta({ partID, delta }) {
    const known = this.#texts.get(partID);
    if (!known) return;
    const { part, reported } = known;
    part.text += delta;
    if (part.type === "text" && !this.sessions.subagent(part.sessionID)) this.link.stream(part.text.slice(reported));
  }

  /**
   * Reports the text so far. OpenCode ends a text only after the calls that follow it have begun.
   * @param {string} sessionID
   */
  #reportTexts(sessionID) {
    for (const known of this.#texts.values()) {
      const { part, reported } = known;
      if (part.sessionID !== sessionID || !part.text.slice(reported).trim()) continue;
      const [type, subagent] = [part.type === "text" ? "reply" : "thinking", this.sessions.subagent(sessionID)];
      this.link.report({ type: /** @type {"reply" | "thinking"} */ (type), subagent, text: part.text.slice(reported) });
      known.reported = part.text.length;
    }
  }

  /** @param {OpenCode.StepEnd} step */
  #reportUsage({ sessionID, tokens }) {
    const [input, output] = [tokens.input + tokens.cache.read + tokens.cache.write, tokens.output + tokens.reasoning];
    const subagent = this.sessions.subagent(sessionID);
    this.link.report({ type: "usage", subagent, input, output });
    if (!subagent) this.link.report({ type: "state", context: { tokens: input + output, window: this.window } });
  }

  /** @param {string} sessionID */
  #reportEnd(sessionID) {
    const { sessions } = this;
    this.#reportTexts(sessionID);
    for (const [id, { part }] of this.#texts) if (part.sessionID === sessionID) this.#texts.delete(id);
    const subagent = sessions.subagent(sessionID);
    // A person can leave one conversation at work, and prompt another.
    if (!subagent && [...sessions.busy.keys()].some((id) => !sessions.subagent(id))) return;
    this.link.report({ type: "end", subagent, outcome: "done", ...this.#endings.get(sessionID) });
  }
}
