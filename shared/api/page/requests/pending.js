// The open requests of all sessions, and what became of those that have just closed.
import { ApiError, api, get } from "../core/api.js";
import { Cell } from "../core/cell.js";
import { setClock } from "../core/clock.js";
import { keepFresh } from "../core/fresh.js";
import { LEVELS, SCOPES } from "../session/levels.js";
import { rescueComment } from "./comments.js";
import { gist, pastTense, verdict } from "./wording.js";
/** @import { Answer, Asked, Decision, Pending, Session } from "../types.js" */

const RECEIPT_MS = 10_000;
/** Keeps the URL short enough for any proxy. */
const MAX_KNOWN = 100;

/** Oldest first; null until the first reply. */
export const pending = new Cell(/** @type {Pending[] | null} */ (null));
/** The sessions that need a person for something other than a request. */
export const needing = new Cell(/** @type {Session[]} */ ([]));
/** The latest request to close, in words. */
export const receipt = new Cell(/** @type {{session: string, text: string} | null} */ (null));
/** The requests that this tab has answered, or is answering. */
const answering = new Set();
/** The requests whose answer the server has confirmed. A list fetched just before may still contain them. */
const answered = new Set();

/**
 * @param {Asked} asked
 * @param {string} text
 */
function report({ session }, text) {
  const shown = { session, text };
  receipt.set(shown);
  setTimeout(() => receipt.value === shown && receipt.set(null), RECEIPT_MS);
}

/** @param {Asked} asked */
async function reportSettled(asked) {
  /** @type {{events: Answer[]}} */
  const { events } = await get(`/sessions/${asked.session}/events?kind=permission_answer&after=${asked.seq}`);
  const settled = events.find(({ request }) => request === asked.request);
  if (settled) report(asked, `${verdict(asked, settled)}: ${gist(asked)}`);
}

export const watchPending = () =>
  keepFresh(async () => {
    const known = new Map(pending.value?.map((asked) => [asked.request, asked]));
    /** @type {{requests: Pending[], needs: Session[], now: number}} */
    const { requests, needs, now } = await get(`/pending?known=${[...known.keys()].slice(0, MAX_KNOWN)}`);
    setClock(now);
    needing.set(needs);
    const open = requests
      .filter(({ request }) => !answered.has(request))
      .map((asked) => ({ ...known.get(asked.request), ...asked }));
    pending.set(open);
    for (const { request } of open) known.delete(request);
    const settledElsewhere = [...known.values()].filter(({ request }) => !answering.has(request));
    settledElsewhere.forEach(rescueComment);
    const gone = settledElsewhere.at(-1);
    // Its session may have been deleted with it.
    if (gone) reportSettled(gone).catch(() => {});
  });

/**
 * Answers a request. Nothing is confirmed until the server has it.
 * @param {Asked} asked
 * @param {Decision} decision
 */
export async function answer(asked, decision) {
  const { request } = asked;
  answering.add(request);
  try {
    await api("POST", `/requests/${request}/answer`, decision);
    const { trust, scope = "session" } = decision;
    const level = trust ? `, and level ${LEVELS[trust].name} ${SCOPES[scope].extent}` : "";
    report(asked, `You answered: ${decision.answers?.join("; ") ?? pastTense(asked, decision.answer)}${level} · ${gist(asked)}`);
  } catch (error) {
    answering.delete(request);
    // It closed while the answer was on its way.
    if (!pending.value?.some((other) => other.request === request)) rescueComment(asked);
    if (error instanceof ApiError && error.status === 0) throw new Error("Not confirmed: live cannot be reached.");
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    report(asked, `Too late: ${error.message}`);
    rescueComment(asked);
  }
  answered.add(request);
  pending.set(pending.value?.filter((other) => other.request !== request) ?? null);
}
