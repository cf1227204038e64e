// The last gate. Another plugin can overrule the settings hooks, but not a denial in `tool.run`.

import { gate, gatesEveryCall } from "./launch.js";

/** @typedef {import("./claude").Engine} Engine */

const OFFLINE = "live: approvals offline — tool call denied: the gate did not answer";
/** A person answers these in Claude's own dialog, which must keep working if the gate does not. */
const DIALOGS = ["AskUserQuestion", "ExitPlanMode"];
/** The call id of a skill's inline !`command`, which meets no `PreToolUse` hook and no `tool.run`. */
const INLINE_COMMAND = /:(inner:|preamble-)/;

/**
 * Asks `live-gate`, and throws if it gives no whole answer.
 * @param {Engine} $
 * @param {string} event
 * @param {{ tool: string, tool_use_id?: string, agentId?: string }} call
 * @param {unknown} input
 * @returns {Promise<string | undefined>} Why the call must not run, or nothing if it may.
 */
async function denial($, event, { tool, tool_use_id, agentId }, input) {
  const agent = agentId ? (await $.agent.list()).find(({ id }) => id === agentId) : undefined;
  const payload = {
    hook_event_name: event,
    cwd: agent?.cwd ?? (await $.session.cwd()),
    permission_mode: (await $.state.get({ plugin: "engine", key: "mode" }))?.value,
    agent_id: agentId,
    tool_name: tool,
    tool_input: input,
    tool_use_id,
  };
  let reply = "";
  // Unlike `run`, `spawn` can wait longer than ten minutes, and an interrupt ends the child.
  for await (const { stream, text } of $.process.spawn({ argv: gate ?? [], input: JSON.stringify(payload) })) {
    if (stream === "stdout") reply += text;
  }
  const { permissionDecision, permissionDecisionReason } = JSON.parse(reply).hookSpecificOutput;
  return permissionDecision === "allow" ? undefined : permissionDecisionReason || OFFLINE;
}

/** @param {import("./claude").On} on */
export function registerGate(on) {
  if (!gate) return;

  // Claude skips a hook that fails, so each has a `catch` that denies.
  on("tool.check", { tool_use_id: INLINE_COMMAND }, async ($, e, next) => {
    const verdict = await next(e);
    if (verdict.decision === "deny" || (verdict.decision === "allow" && !gatesEveryCall)) return verdict;
    const reason = await denial($, "InlineCommand", e, e.input);
    return { decision: /** @type {"allow" | "deny"} */ (reason ? "deny" : "allow"), reason };
  }).catch(() => ({ decision: "deny", reason: OFFLINE }));

  if (!gatesEveryCall) return;

  on("tool.run", async ($, e, next) => {
    const deny = DIALOGS.includes(e.tool) ? undefined : await denial($, "ToolRun", e, e);
    return deny ? { deny } : next(e);
  }).catch(($, e, next) => (next.called ? next(e) : { deny: OFFLINE }));
}
