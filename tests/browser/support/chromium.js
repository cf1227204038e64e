// Starts the system's Chromium.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { which } from "./world.js";

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? ["chromium", "chromium-browser", "google-chrome"].map(which).find(Boolean);
  assert.ok(executablePath, "Chromium is missing: run `make test`, or name it in CHROMIUM");
  return chromium.launch({ executablePath });
}
