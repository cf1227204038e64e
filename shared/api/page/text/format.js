// Numbers, times and names, as people read them.

/** @type {Record<string, string>} */
const AGENTS = JSON.parse(document.getElementById("agent-labels")?.textContent ?? "{}");

/** @param {string} agent */
export const agentName = (agent) => (Object.hasOwn(AGENTS, agent) ? AGENTS[agent] : agent);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} path */
export const baseName = (path) => path.split("/").findLast(Boolean) ?? path;

/**
 * @param {string} path
 * @param {string} folder
 */
export const within = (path, folder) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path);

/**
 * @param {string} path
 * @param {string[]} folders
 */
export const isWithin = (path, folders) => folders.some((folder) => `${path}/`.startsWith(folder.replace(/\/?$/, "/")));

/**
 * @param {number} count
 * @param {string} noun
 */
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
export const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" }).format;
export const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }).format;
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" }).format;

/**
 * @param {number} at
 * @param {number} now
 */
export function ago(at, now) {
  const minutes = Math.floor((now - at) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : day(at);
}

/**
 * When a device, link or rule was last used.
 * @param {number | null} at
 * @param {number} now
 * @param {number} [precision] in minutes
 */
export function lastUse(at, now, precision = 1) {
  if (!at) return "Never used";
  if (now - at < precision * 60_000) return precision > 1 ? `Used in the last ${precision} min` : "Used just now";
  return now - at < 24 * 3600_000 ? `Used ${ago(at, now)} ago` : `Used ${day(at)}`;
}

/** @param {number} ms */
export function countdown(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
