// Reports what the session has used: context, quota and money.

import { toHook } from "./report.js";

/** @param {import("./claude").Engine} $ */
async function measure($) {
  await $.process.run(...toHook("PluginControls", { usage: await $.session.usage() }));
}

/** @param {import("./claude").On} on */
export function registerMeter(on) {
  on("session.measure", async ($, e, next) => {
    await measure($);
    return next(e);
  });

  // Claude measures only between turns, and one turn can fill the context.
  on("classic.PostToolBatch", ($, e, next) => {
    if (!e.agent_id) void measure($);
    return next(e);
  });
}
