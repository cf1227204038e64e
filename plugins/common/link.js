// The connection to the session's keeper: reports go out, and orders come in. It holds nothing that allows a call.

import net from "node:net";

import { launch } from "./launch.js";
import { messageOf, process, runProgram, within } from "./system.js";

/** Recording must not hang the agent. A turn's first checkpoint is the slowest answer. */
const ANSWER_TIMEOUT_MS = 30_000;
const GREETING_TIMEOUT_MS = 3000;
const STREAM_EVERY_MS = 150;
/** The whole reply is sent each time, so a long one is sent less often. */
const STREAMED_CHARS_PER_MS = 1000;

export class Link {
  /** Whether it reports for an agent that the session's own has started, and that so counts as a subagent. */
  nested = false;
  /** @type {Live.Orders} */
  orders = {};
  /** @type {Node.Socket | undefined} */
  #socket;
  /** @type {Map<number, (answer: Live.Answer) => void>} */
  #awaited = new Map();
  #count = 0;
  /** Set in a drop-in plugin when the launcher's own plugin records this process. */
  #isBesideLauncher = false;
  #streamed = "";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #streamTimer;

  /**
   * Connects, unless it is connected. A failure loses the record, and the gate does not depend on it.
   * @param {string} cwd
   */
  async open(cwd) {
    if (this.#socket || this.#isBesideLauncher) return;
    const path = launch.hook ? await runProgram(launch.hook, { cwd }).catch(() => undefined) : launch.socket;
    this.#isBesideLauncher = path === "";
    if (!path || this.#socket) return;
    const socket = (this.#socket = net.connect(path));
    let unread = "";
    socket.setEncoding("utf8").on("data", (text) => {
      const lines = (unread + text).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines) void this.#hear(JSON.parse(line));
    });
    socket.on("error", () => {});
    socket.on("close", () => {
      if (this.#socket === socket) this.#socket = undefined;
      for (const resolve of this.#awaited.values()) resolve({});
    });
    const { nested } = await this.tell({ type: "hello", pid: process.pid, nested: this.nested }, GREETING_TIMEOUT_MS);
    this.nested ||= nested ?? false;
  }

  /** Returns once the keeper has all the reports, since the process may exit next. */
  async close() {
    clearTimeout(this.#streamTimer);
    if (!launch.headless) await this.tell({ type: "state" }, GREETING_TIMEOUT_MS);
    this.#socket?.end();
    this.#socket = undefined;
  }

  /** @param {Live.Report & { number?: number }} report */
  report(report) {
    if (!report.subagent && (report.type === "reply" || report.type === "end")) {
      clearTimeout(this.#streamTimer);
      this.#streamTimer = undefined;
    }
    this.#socket?.write(`${JSON.stringify(report)}\n`);
  }

  /**
   * Reports, and waits until that and all before it is recorded.
   * @param {Live.Report} report
   * @returns {Promise<Live.Answer>}
   */
  async tell(report, ms = ANSWER_TIMEOUT_MS) {
    const socket = this.#socket;
    if (!socket) return {};
    const number = ++this.#count;
    socket.ref();
    this.report({ ...report, number });
    const answer = await within(ms, new Promise((resolve) => this.#awaited.set(number, resolve)));
    this.#awaited.delete(number);
    // An open socket would keep a one-shot run from exiting.
    if (this.#awaited.size === 0) socket.unref();
    return answer ?? {};
  }

  /**
   * Shows viewers the main agent's reply so far.
   * @param {string} text
   */
  stream(text) {
    this.#streamed = text;
    this.#streamTimer ??= setTimeout(
      () => {
        this.#streamTimer = undefined;
        this.report({ type: "streaming", text: this.#streamed });
      },
      STREAM_EVERY_MS + text.length / STREAMED_CHARS_PER_MS,
    );
  }

  /** @param {{ number: number, order?: keyof Live.Orders }} message */
  async #hear(message) {
    const { number, order } = message;
    if (!order) return this.#awaited.get(number)?.(/** @type {Live.Answer} */ (message));
    try {
      // An order with no handler only waits for the reports before it.
      await this.orders[order]?.(/** @type {never} */ (message));
      this.report({ type: "done", number });
    } catch (error) {
      this.report({ type: "done", number, error: messageOf(error) });
    }
  }
}
