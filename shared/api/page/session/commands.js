// The owner's slash commands, which are orders and never messages.
import { api, get } from "../core/api.js";
import { toast } from "../ui/toasts.js";
/** @import { Session, SlashCommand } from "../types.js" */

/** An agent may take a while to get to an order. */
const ORDER_TIMEOUT_MS = 35_000;

/** @type {(session: Session, route: string, body: object) => Promise<unknown>} */
const order = ({ id }, route, body) => api("POST", `/sessions/${id}/${route}`, body, { timeout: ORDER_TIMEOUT_MS });

/** @param {Session} session */
export const isPlanning = ({ permission_mode }) => Boolean(permission_mode?.startsWith("plan"));

/** @param {Session} session */
export const switchPlan = (session, on = !isPlanning(session)) => order(session, "plan", { on });

/**
 * A path such as `/etc/hosts` can start a message.
 * @param {string} text
 */
export const looksLikeCommand = (text) => /^\/[^\s/]+(\s|$)/.test(text);

/**
 * Runs a line that looks like a command. It gives false for one that is a message after all.
 * @param {Session} session
 * @param {string} text
 * @param {() => void} pickModel
 */
export async function runCommand(session, text, pickModel) {
  const [name] = text.slice(1).split(/\s/, 1);
  const rest = text.slice(name.length + 1).trim();
  if (name === "model" && !rest) pickModel();
  else if (name === "model") await order(session, "model", { name: rest }).then(() => toast(`Switching to ${rest}`));
  else if (name === "plan" && session.can_plan) {
    if (!["", "on", "off"].includes(rest)) throw new Error("/plan takes only on or off. Send your message after it.");
    await switchPlan(session, rest ? rest === "on" : undefined);
  } else {
    /** @type {{commands: SlashCommand[]}} */
    const { commands } = await get(`/sessions/${session.id}/commands`);
    const isKnown = commands.some((command) => command.name.split(" ")[0] === name);
    // One word alone is a slip, and the agent refuses it. "/tmp is full" is a sentence.
    if (!isKnown && (rest || commands.length === 0)) return false;
    await order(session, "commands", { text }).then(() => toast(`Running /${name}`));
  }
  return true;
}
