// Real agents with no account: their homes are set up to talk to a scripted model on loopback.
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { REPOSITORY, Session, until } from "./world.js";

const AGENTS = path.join(process.env.AGENTS_DIR ?? path.join(os.homedir(), ".cache/live-agents"), "node_modules/.bin");
const tool = (name) => path.join(REPOSITORY, "tests/tools", name);

/** Starts the model, and points these agents at it. `reached` gives the first request that holds all its texts. */
export async function setUpAgents(world, ...agents) {
  const log = world.write("../model.jsonl", "");
  // In our own environment, which a version manager's `python3` needs.
  const server = spawn("python3", [tool("scripted-model"), "0", log], {
    env: { ...process.env, TEST_WORLD: world.root },
  });
  let port = "";
  server.stdout.on("data", (data) => (port += data));
  await until("the scripted model's port", () => port.endsWith("\n"));
  for (const agent of agents) {
    // One that is not set up stays off the PATH, or the page would ask it for its models.
    fs.symlinkSync(fs.realpathSync(path.join(AGENTS, agent)), path.join(world.root, "bin", agent));
    const script = '. "$0" "$@" && env -u _ -u PWD -u OLDPWD -u SHLVL';
    const exported = await world.must(["bash", "-c", script, tool(`homes/${agent}`), port.trim(), world.project]);
    for (const [, name, value] of exported.matchAll(/^(\w+)=(.*)$/gm)) world.env[name] = value;
  }
  const requests = () => world.read(log).split("\n");
  const reached = (...texts) =>
    until(`“${texts}” to reach the model`, () => requests().find((line) => texts.every((text) => line.includes(text))));
  return { reached };
}

/** Runs a command of `live` in a private tmux, which plays the person's terminal. */
export async function inTerminal(world, command) {
  const socket = path.join(world.root, "terminal");
  const tmux = (...args) => world.must(["tmux", "-u", "-f", "/dev/null", "-S", socket, ...args]);
  const earlier = (await world.json("ls")).length;
  await tmux("new-session", "-d", "-x", "100", "-y", "30", "-c", world.project, `env -u TMUX -u TMUX_PANE ${command}`);
  const { id } = await until("the session", async () => (await world.json("ls")).at(-1 - earlier));
  const shows = (text) =>
    until(`“${text}” in the terminal`, async () => (await tmux("capture-pane", "-p")).includes(text));
  return { session: new Session(world, id), shows, tmux };
}
