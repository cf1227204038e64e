// Carrying out the keeper's orders through Pi's API, with no keystrokes.

import { modelNamed } from "../common/models.js";
import { waitUntil } from "../common/system.js";
import { nameOfModel } from "./record.js";

const ORDER_MS = 8000;
/** Pi queues a message only after other extensions have seen it. */
const QUEUEING_MS = 1000;
const COMPACT = { name: "compact", description: "Summarise the conversation to free up context" };
const CLEAR = { name: "clear", description: "Start a new conversation" };

export class Steering {
  /** Whether Pi compacts on a person's command, and so takes no prompt. */
  compacts = false;
  /** @type {{ id: string, text: string, isSent?: boolean } | undefined} The message that has no receipt yet. */
  #message;

  /** @param {import("./record.js").Recorder} recorder */
  constructor(recorder) {
    this.recorder = recorder;
    this.pi = recorder.pi;
    this.link = recorder.link;
  }

  /** @param {Pi.Context} context */
  reportReady(context) {
    const commands = [COMPACT, CLEAR, ...this.pi.getCommands()].map(({ name, description }) => ({ name, description }));
    const models = context.modelRegistry.getAvailable().map((model) => ({ id: nameOfModel(model), label: model.name }));
    this.link.report({ type: "state", ready: true, mode: "default", commands, models });
  }

  /**
   * Hands the waiting message to Pi. Call it only between two steps or turns: Esc moves Pi's queue into the draft.
   * @returns {boolean} Whether there was one.
   */
  send() {
    if (!this.#message || this.#message.isSent) return false;
    this.#message.isSent = true;
    this.pi.sendUserMessage(this.#message.text, { deliverAs: "steer" });
    return true;
  }

  /**
   * @param {Pi.Message} reply
   * @param {Pi.Context} context
   */
  async stepEnds({ stopReason }, context) {
    const goesOn = !context.signal?.aborted && stopReason !== "aborted" && stopReason !== "error";
    if (goesOn && this.send()) await waitUntil(QUEUEING_MS, () => context.hasPendingMessages());
  }

  /**
   * Reports a prompt that has entered the conversation, or the receipt if it is the message.
   * @param {string} text
   */
  prompted(text) {
    const message = this.#message;
    if (!message?.isSent || !text.includes(message.text.trim())) return this.link.report({ type: "prompt", text });
    this.#message = undefined;
    this.link.report({ type: "delivered", message: message.id });
  }

  /**
   * @param {Pi.Context} context
   * @returns {Live.Orders}
   */
  orders(context) {
    const { pi, link, recorder } = this;
    const isIdle = () => context.isIdle() && !this.compacts;
    return {
      message: async ({ id, text }) => {
        this.#message = { id, text };
        if (isIdle()) this.send();
      },

      async interrupt() {
        const { ends } = recorder;
        if (isIdle()) return;
        context.abort();
        if (await waitUntil(ORDER_MS, () => recorder.ends > ends)) return;
        throw new Error("the agent was told to stop, but its turn has not ended");
      },

      async model({ name }) {
        const models = context.modelRegistry.getAvailable().map((model) => ({ id: nameOfModel(model), model }));
        const { id, model } = modelNamed(models, name, context.model?.provider);
        if (!(await pi.setModel(model))) throw new Error(`pi is not signed in for ${id}`);
        link.report({ type: "state", model: id });
      },

      async command({ name, arguments: text }) {
        if (name === COMPACT.name) {
          const onError = (/** @type {Error} */ error) => link.report({ type: "notice", text: error.message });
          return context.compact({ customInstructions: text || undefined, onError });
        }
        // Only a command can start a conversation. The extension is then loaded anew, so this one is never listed.
        if (name === CLEAR.name) pi.registerCommand("live-clear", { handler: (_, session) => session.newSession() });
        const line = name === CLEAR.name ? "/live-clear" : `/${name} ${text}`.trimEnd();
        // Later, so that the keeper hears of the order's end before the link closes.
        setTimeout(() => pi.sendUserMessage(line, { expandPromptTemplates: true }));
      },
    };
  }
}
