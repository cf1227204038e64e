// A morning's work, for pictures: the real Claude Code plays a script, beside a few made-up sessions.
import path from "node:path";
import { inTerminal, setUpAgents } from "./agents.js";
import { until } from "./world.js";

const SOURCE = `export function total(items, coupon) {
  const sum = items.reduce((cents, item) => cents + item.price * item.count, 0);
  if (!coupon) return sum;
  return sum - (sum * coupon.percent) / 100;
}
`;
const CHECK = `import { total } from "./src/cart.js";
const got = total([{ price: 1999, count: 3 }], { percent: 15 });
console.log(got === 5097 ? "✔ a coupon leaves whole cents\\n14 passed, 0 failed" : \`✖ expected 5097, got \${got}\`);
`;
const PROMPT = "Checkout fails when a 15% coupon is applied. Find out why, fix it and push a branch.";
const OTHERS = [
  ["infra", "Rotate the staging certificates", "ended"],
  ["billing-api", "Add retries to the webhook sender", "idle"],
  ["billing-api", "Move invoices to Postgres 17", "working"],
  ["storefront", "Dark theme for the order pages", "working"],
];

const call = (name, input) => `[[tool ${name} ${JSON.stringify(input)} ]]`;
const script = (file) => `
  [[think The gateway takes whole cents, so a percentage is the first suspect.]]
  ${call("Read", { file_path: file })}
  [[tell The discount is never rounded: 15% off 5,997 cents leaves \`5097.45\`, but the gateway takes **whole cents**.]]
  ${call("Edit", {
    file_path: file,
    old_string: "sum - (sum * coupon.percent) / 100",
    new_string: "sum - Math.round((sum * coupon.percent) / 100)",
  })}
  ${call("Bash", { command: "npm test --silent", description: "Run the tests" })}
  ${call("Bash", { command: "git push -u origin fix/coupon-rounding", description: "Push the fix for review" })}`;

/** Gives Claude Code's session, with its last request open. `atEdit` gets its terminal while the edit waits. */
export async function showcase(world, atEdit) {
  for (const [project, title, state] of OTHERS) {
    const cwd = path.dirname(path.dirname(world.write(`../${project}/.git/keep`, "")));
    const session = await world.session({ title, cwd });
    if (state === "working") await session.emit([{ kind: "prompt", text: title }]);
    if (state === "ended") await world.live("stop", session.id);
  }

  await world.must(["git", "init", "-qb", "fix/coupon-rounding"]);
  world.write("package.json", JSON.stringify({ type: "module", scripts: { test: "node check.js" } }));
  world.write("check.js", CHECK);
  // The scripted model finds its lines here, so the prompt holds none.
  world.write("CLAUDE.md", script(world.write("src/cart.js", SOURCE)).replace(/^ +/gm, ""));
  await setUpAgents(world, "claude");
  const command = `live --title 'Fix checkout with a coupon' claude --permission-mode default '${PROMPT}'`;
  const terminal = await inTerminal(world, `LIVE_TMUX=1 ${command}`);
  for (;;) {
    const { request, summary, tool } = await until("a request", async () => (await world.json("pending"))[0]);
    if (summary.startsWith("git push")) return terminal.session;
    if (tool === "Edit") await atEdit(terminal);
    await world.live("allow", request);
  }
}
