// live's plugin for Claude Code. The launcher loads it for one run, with --plugin-dir.

import { registerGate } from "./gate.js";
import { registerMeter } from "./meter.js";
import { registerSteering } from "./steering.js";

/** @param {import("./claude").On} on */
export function register(on) {
  registerGate(on);
  registerMeter(on);
  registerSteering(on);
}
