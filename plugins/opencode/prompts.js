// OpenCode's own permission prompts and questions. Each is put to the gate too, and the first answer wins.

import { askGate } from "../common/gate.js";
import { launch } from "../common/launch.js";

/** The tool of OpenCode's experimental plan mode. It asks a question that names the plan's file. */
const PLAN_EXIT = "plan_exit";
const PLAN_QUESTION = /^Plan at (.*) is complete/;

export class Prompts {
  /** @type {Map<string, { call?: Live.Call, sessionID: string, withdraw: AbortController }>} */
  #open = new Map();

  /**
   * @param {import("./calls.js").Calls} calls
   * @param {string} worktree
   */
  constructor(calls, worktree) {
    this.worktree = worktree;
    this.calls = calls;
    this.sessions = calls.sessions;
  }

  /** @param {OpenCode.Permission} request */
  async permission(request) {
    const { id, sessionID, permission, patterns, metadata } = request;
    // A prompt such as `doom_loop` is about no call, and is recorded as one of its own.
    const known = this.calls.askedAbout(request);
    const call = known ?? this.calls.describe(sessionID, permission, { patterns, ...metadata });
    const verdict = await this.#ask("prompt", request, call);
    if (!verdict) return;
    const { allow, reason } = verdict;
    if (!known) this.sessions.link.report({ type: "result", id: call.id, ok: allow, output: reason ?? "", ran: false });
    // Never "always", which would keep later calls from being asked about.
    await this.sessions.request("POST", `/permission/${id}/reply`, { reply: allow ? "once" : "reject", message: reason });
  }

  /** @param {OpenCode.Questions} request */
  async questions(request) {
    const { id, sessionID, questions } = request;
    const call = this.calls.askedAbout(request) ?? this.calls.describe(sessionID, "question", {});
    if (call.tool === PLAN_EXIT) return this.#plan(request, call);
    const verdict = await this.#ask("question", request, { ...call, input: { questions } });
    // A gate that has failed gives no `answers`, and leaves the question to the terminal.
    if (!verdict || (!verdict.answers && !launch.headless)) return;
    if (!verdict.allow) return this.sessions.request("POST", `/question/${id}/reject`);
    const answers = verdict.answers?.map((answer, index) => {
      const { multiple, options } = questions[index];
      const labels = answer.split(", ");
      return multiple && labels.every((label) => options.some((option) => option.label === label)) ? labels : [answer];
    });
    await this.sessions.request("POST", `/question/${id}/reply`, { answers });
  }

  /**
   * @param {OpenCode.Questions} request
   * @param {Live.Call} call
   */
  async #plan(request, call) {
    const [{ question }] = request.questions;
    const file = `${this.worktree}/${PLAN_QUESTION.exec(question)?.[1]}`;
    const verdict = await this.#ask("plan", request, { ...call, input: { question, file } });
    if (!verdict?.answers) return;
    await this.sessions.request("POST", `/question/${request.id}/reply`, { answers: [[verdict.allow ? "Yes" : "No"]] });
  }

  /**
   * A person has answered in the terminal, unless the gate was first.
   * @param {string} requestID
   * @param {boolean} allow
   * @param {string[]} [answers]
   */
  async answered(requestID, allow, answers) {
    const open = this.#open.get(requestID);
    this.#close(requestID);
    const given = open?.call?.tool === PLAN_EXIT ? { allow: allow && answers?.[0] !== "No" } : { allow, answers };
    if (open?.call) await this.sessions.link.tell({ type: "answered", id: open.call.id, ...given });
    open?.withdraw.abort();
  }

  /** @param {string} sessionID The session whose work has ended. */
  abandon(sessionID) {
    for (const [id, open] of this.#open) {
      if (open.sessionID !== sessionID) continue;
      open.withdraw.abort();
      this.#close(id);
    }
  }

  /** @param {string} id */
  #close(id) {
    if (this.#open.delete(id) && !launch.answersPrompts) this.#reportDialog();
  }

  #reportDialog() {
    this.sessions.link.report({ type: "state", dialog: this.#open.size > 0 });
  }

  /**
   * The gate's verdict, if the prompt still waits for one.
   * @param {"prompt" | "question" | "plan"} event
   * @param {OpenCode.Request} request
   * @param {Live.Call} call
   */
  async #ask(event, { id, sessionID }, call) {
    const withdraw = new AbortController();
    this.#open.set(id, { call: launch.answersPrompts ? call : undefined, sessionID, withdraw });
    if (!launch.answersPrompts) return void this.#reportDialog();
    const verdict = await askGate(event, call, withdraw.signal);
    return this.#open.delete(id) && !verdict.abstains ? verdict : undefined;
  }
}
