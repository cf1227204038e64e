// live's extension for Pi. Pi starts it anew for each conversation, and on /reload.

import { launch } from "../common/launch.js";
import { Link } from "../common/link.js";
import { process } from "../common/system.js";
import { Recorder, textOf } from "./record.js";
import { Steering } from "./steering.js";
import { followSubagents, inProcess } from "./subagents.js";

/** @param {Pi.Api} pi */
function register(pi) {
  const link = new Link();
  const recorder = new Recorder(pi, link);
  const steering = new Steering(recorder);
  // Subagents find a drop-in by themselves.
  if (launch.socket) followSubagents();

  if (launch.socket && process.env.LIVE_PI_PROVIDER) {
    const { name, ...provider } = JSON.parse(process.env.LIVE_PI_PROVIDER);
    pi.registerProvider(name, provider);
  }

  /** @param {Pi.Context} context */
  async function connect({ cwd }) {
    link.nested ||= (inProcess.main ??= recorder) !== recorder;
    await link.open(cwd);
    if (link.nested) recorder.subagent ??= crypto.randomUUID();
  }

  pi.on("session_start", async (event, context) => {
    await connect(context);
    if (link.nested) return;
    recorder.start(event, context);
    link.orders = steering.orders(context);
    steering.reportReady(context);
  });

  pi.on("session_shutdown", async () => {
    if (inProcess.main === recorder) inProcess.main = undefined;
    await link.close();
  });

  pi.on("before_agent_start", async ({ prompt }, context) => {
    // A subagent's session need not report its start, and a drop-in outlives a keeper that was killed.
    await connect(context);
    return recorder.prepare(prompt ?? "", context);
  });

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") recorder.replied(message);
    if (message.role === "user" && !link.nested) steering.prompted(textOf(message.content));
  });

  pi.on("tool_execution_start", (event, context) => void recorder.announce(event, event.args, context));
  pi.on("tool_call", (event, context) => recorder.hold(event, context));
  pi.on("tool_execution_end", (event) => recorder.finish(event));

  pi.on("turn_end", async ({ message }, context) => {
    recorder.measure(context);
    await steering.stepEnds(message, context);
  });

  pi.on("agent_settled", ({ aborted }, context) => {
    recorder.end(aborted);
    if (link.nested) return link.close();
    // A turn can write a skill, and a person can sign in to another provider.
    steering.reportReady(context);
    steering.send();
  });

  /** @type {Pi.Api["on"]} For what a subagent does not report. */
  const onMain = (name, handler) => pi.on(name, (event, context) => void (link.nested || handler(event, context)));

  onMain("agent_start", () => link.report({ type: "working" }));
  onMain("message_update", ({ message }) => link.stream(textOf(message.content)));
  onMain("model_select", (_, context) => recorder.measure(context));
  onMain("ui_prompt_start", () => link.report({ type: "state", dialog: true }));
  onMain("ui_prompt_end", () => link.report({ type: "state", dialog: false }));

  onMain("session_before_compact", ({ reason }) => {
    steering.compacts = reason === "manual";
    link.report({ type: "working" });
  });

  for (const name of /** @type {const} */ (["session_compact", "session_compact_failed"])) {
    onMain(name, ({ aborted, errorMessage }, context) => {
      if (name === "session_compact") link.report({ type: "notice", text: "The conversation was compacted" });
      recorder.measure(context);
      if (!steering.compacts) return;
      steering.compacts = false;
      recorder.end(aborted, errorMessage);
      // Pi takes prompts again only after this event.
      setTimeout(() => steering.send());
    });
  }
}

export default register;
