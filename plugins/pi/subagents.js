// Pi has no subagents of its own. Extensions make them as another `pi`, or as another session in this process, and
// neither inherits `--extension`. This has both load the extension.

import nodeModule from "node:module";

import { DefaultResourceLoader } from "@earendil-works/pi-coding-agent";

import { launch } from "../common/launch.js";
import { childProcess, process } from "../common/system.js";

/** Tells a child which call has started it. */
const LAUNCHING_CALL = "LIVE_PI_CALL";
const PI_SCRIPT = /pi-coding-agent\/dist\/.*(cli|rpc-entry)\.js$/;

/**
 * Where Pi's own arguments start, if this runs Pi with no terminal.
 * @param {string} command
 * @param {string[]} args
 */
function startOfArguments(command, args) {
  if (!Array.isArray(args) || !args.some((arg) => ["-p", "--print", "--mode"].includes(arg))) return undefined;
  if (/(^|\/)pi$/.test(command) || PI_SCRIPT.test(command)) return 0;
  const script = args.findIndex((arg) => arg === process.argv[1] || PI_SCRIPT.test(arg));
  return script < 0 ? undefined : script + 1;
}

/** @type {Record<symbol, { main?: { calls: Map<string, Live.Call> }, isPatched?: boolean }>} */
const globals = /** @type {never} */ (globalThis);
/** What all copies of this extension in one process share. `main` records the conversation in the terminal. */
export const inProcess = (globals[Symbol.for(`live ${launch.file}`)] ??= {});

/** The call that a subagent which starts now most likely belongs to. */
export function launchingCall() {
  const running = [...(inProcess.main?.calls.values() ?? [])];
  return running.findLast(({ custom }) => custom)?.id ?? process.env[LAUNCHING_CALL];
}

function followProcesses() {
  const { spawn } = childProcess;
  childProcess.spawn = (command, args, options) => {
    const at = startOfArguments(command, args);
    if (at === undefined) return spawn(command, args, options);
    const { LIVE_SESSION, LIVE_HOME, LIVE_PLUGIN } = process.env;
    const ours = { LIVE_SESSION, LIVE_HOME, LIVE_PLUGIN, [LAUNCHING_CALL]: launchingCall() };
    const env = { ...(options?.env ?? process.env), ...ours };
    return spawn(command, args.toSpliced(at, 0, "--extension", launch.file), { ...options, env });
  };
  nodeModule.syncBuiltinESMExports();
}

function followSessions() {
  const loader = DefaultResourceLoader.prototype;
  const { reload, getExtensions } = loader;
  /** @type {(this: DefaultResourceLoader, ...args: unknown[]) => Promise<void>} */
  const reloadWithOurs = function (...args) {
    const paths = this.additionalExtensionPaths;
    if (!paths.includes(launch.file)) Object.assign(this, { additionalExtensionPaths: [...paths, launch.file] });
    return reload.apply(this, args);
  };
  loader.reload = reloadWithOurs;
  // Ours goes last, so that it sees a call as other extensions leave it. It also stays off the start screen.
  loader.getExtensions = function () {
    const loaded = getExtensions.call(this);
    const at = loaded.extensions.findIndex(({ path }) => path === launch.file);
    if (at >= 0) loaded.extensions.push(Object.assign(loaded.extensions.splice(at, 1)[0], { hidden: true }));
    return loaded;
  };
}

export function followSubagents() {
  if (inProcess.isPatched) return;
  inProcess.isPatched = true;
  followProcesses();
  followSessions();
}
