// A throw-away machine: a home, a project and a clean environment, with the real executables.
import { execFile, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));
export const TIMEOUT_MS = Number(process.env.TEST_TIMEOUT_MS ?? 60_000);
const BUILT = path.resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "debug");

export const which = (name) =>
  process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));

/** Waits until `check` gives something, and gives that. */
export async function until(what, check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const found = await check();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(50);
  }
}

export const jsonLines = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export class World {
  /** Everything that is started in it ends with the test `t`. */
  constructor(t, project = "project") {
    // Not TMPDIR: on macOS it is too long for the sockets that go in here.
    this.root = fs.realpathSync(fs.mkdtempSync("/tmp/live-page-"));
    this.project = path.join(this.root, project);
    const [home, tmp, bin] = ["home", "tmp", "bin"].map((name) => path.join(this.root, name));
    for (const folder of [home, tmp, bin, path.join(this.project, ".git")]) fs.mkdirSync(folder, { recursive: true });
    const tools = [process.execPath, which("tmux")].map((tool) => path.dirname(tool));
    this.env = {
      HOME: home,
      LIVE_HOME: path.join(home, ".liveshortly"),
      PATH: [BUILT, bin, ...tools, "/usr/local/bin", "/usr/bin", "/bin"].join(":"),
      TMPDIR: tmp,
      TMUX_TMPDIR: tmp,
      TEST_WORLD: this.root,
      USER: "owner",
      SHELL: "/bin/bash",
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      // The popup has its own tests, and would cover the agent's screen here.
      LIVE_TMUX: "0",
    };
    t.after(() => this.#end());
  }

  /** Runs a program to its end, and gives its `status`, `stdout` and `stderr`. */
  run([program, ...args], { input = "", env, cwd = this.project } = {}) {
    return new Promise((resolve) => {
      const options = { cwd, env: { ...this.env, ...env }, maxBuffer: 1 << 28 };
      const child = execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(input);
    });
  }

  /** The same for a program that must succeed. It gives the output. */
  async must(words, options) {
    const { status, stdout, stderr } = await this.run(words, options);
    if (status !== 0) throw new Error(`${words.join(" ")} ended with ${status}: ${stderr}`);
    return stdout;
  }

  live(...args) {
    return this.must(["live", ...args]);
  }

  async json(...args) {
    return jsonLines(await this.live(...args, "--json"));
  }

  /** Starts a program in the background. What it prints gathers in `output`. */
  spawn([program, ...args], { env, cwd = this.project } = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, detached: true });
    child.output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (child.output += data));
    return child;
  }

  /** Lets the page start sessions in this folder. */
  async daemon(folder = this.project) {
    const daemon = this.spawn(["live", "daemon", "--dir", folder]);
    await until("the daemon to listen", () => daemon.output.includes("http://"));
  }

  /** A session that stays until it is stopped, for events that the test makes up. */
  async session({ title, cwd = this.project } = {}) {
    const named = title ? ["--title", title] : [];
    const note = path.join(this.root, randomUUID());
    this.spawn(["live", ...named, "--", "sh", "-c", 'echo "$LIVE_SESSION" > "$0"; exec cat', note], { cwd });
    const id = await until("the session to start", () => this.read(note)?.trim());
    return new Session(this, id, cwd);
  }

  write(name, content) {
    const file = path.resolve(this.project, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  }

  read(name) {
    const file = path.resolve(this.project, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
  }

  /** The ids of the processes that were started in this world, however far they have detached themselves. */
  processes(name = "") {
    const withEnvironment = process.platform === "darwin" ? "-axEww" : "axeww";
    const lines = execFileSync("ps", [withEnvironment, "-o", "pid=,command="], {
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
    return lines
      .split("\n")
      .map((line) => line.trim().split(/ +/))
      .filter((words) => words.includes(`TEST_WORLD=${this.root}`) && words[1].endsWith(name))
      .map(([id]) => Number(id));
  }

  signalServer(signal) {
    const servers = this.processes("live-serve");
    if (servers.length === 0) throw new Error("no server is running");
    for (const id of servers) process.kill(id, signal);
  }

  async #end() {
    await until("the world's processes to end", () => {
      const left = this.processes();
      for (const id of left) {
        try {
          process.kill(id, "SIGKILL");
        } catch {
          // It ended by itself.
        }
      }
      return left.length === 0;
    });
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

export class Session {
  constructor(world, id, cwd = world.project) {
    Object.assign(this, { world, id, cwd, inside: { cwd, env: { LIVE_SESSION: id } } });
  }

  emit(events) {
    const input = events.map((event) => `${JSON.stringify(event)}\n`).join("");
    return this.world.must(["live", "emit"], { ...this.inside, input });
  }

  async events(kind) {
    return (await this.world.json("log", this.id)).filter((event) => event.kind === kind);
  }

  /**
   * Asks the real gate as Claude Code's hook would, and waits until the request is open.
   * `reply` is what the gate then tells the agent.
   */
  async ask(tool, input, { cwd = this.cwd, env } = {}) {
    const call = randomUUID();
    const dialog = ["AskUserQuestion", "ExitPlanMode"].includes(tool);
    const payload = {
      hook_event_name: dialog ? "PermissionRequest" : "PreToolUse",
      tool_name: tool,
      tool_input: input,
      tool_use_id: call,
      cwd,
    };
    const options = { cwd: this.cwd, env: { ...this.inside.env, ...env }, input: JSON.stringify(payload) };
    const gate = this.world.run(["live-gate", "claude"], options);
    const isOurs = (event) => event.request && event.call === call;
    const { request } = await until("the request", async () => (await this.world.json("log", this.id)).find(isOurs));
    return { request, call, reply: gate.then(({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput) };
  }

  askToRun(command, options) {
    return this.ask("Bash", { command }, options);
  }
}
