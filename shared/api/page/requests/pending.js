// The open requests of all sessions, and what became of those that have just closed.
import { ApiError, api, get } from "../core/api.js";
import { Cell } from "../core/cell.js";
import { setClock } from "../core/clock.js";
import { keepFresh } from "../core/fresh.js";
import { LEVELS, SCOPES } from "../session/levels.js";
import { drafted, dropAnswerDraft, rescueComment } from "./comments.js";
import { gist, pastTense, verdict } from "./wording.js";
/** @import { Answer, Asked, Decision, Origin, Pending, Session } from "../types.js" */

const RECEIPT_MS = 10_000;
/** Keeps the URL short enough for any proxy. */
const MAX_KNOWN = 100;

/** Oldest first; null until the first reply. */
export const pending = new Cell(/** @type {Pending[] | null} */ (null));
/** The sessions that need a person for something other than a request. */
export const needing = new Cell(/** @type {Session[]} */ ([]));
/** The requests that have just closed, in words, oldest first. */
export const receipts = new Cell(/** @type {{session: string, text: string}[]} */ ([]));
/** The requests that this tab has answered, or is answering. */
const answering = new Set();
/** The requests whose answer the server has confirmed. A list fetched just before may still contain them. */
const answered = new Set();

/**
 * Shows these receipts in place of the older ones.
 * @param {{session: string, text: string}[]} shown
 */
function report(shown) {
  receipts.set(shown);
  setTimeout(() => receipts.value === shown && receipts.set([]), RECEIPT_MS);
}

/** Receipts of requests that closed elsewhere add up, since time-outs come a moment apart. @type {typeof receipts.value} */
let unwatched = [];

/** @param {Pick<Asked, "session" | "request" | "seq">} asked */
async function answerTo({ session, request, seq }) {
  /** @type {{events: Answer[]}} */
  const { events } = await get(`/sessions/${session}/events?kind=permission_answer&after=${seq}&requests=0`);
  return events.find((event) => event.request === request);
}

/** @param {Asked[]} closed */
async function reportSettled(closed) {
  // A session may have been deleted with its requests.
  const answers = await Promise.all(closed.map((asked) => answerTo(asked).catch(() => undefined)));
  const added = closed.flatMap((asked, index) => {
    const settled = answers[index];
    return settled ? [{ session: asked.session, text: `${verdict(asked, settled)}: ${gist(asked)}` }] : [];
  });
  if (added.length > 0) report((unwatched = [...(receipts.value === unwatched ? unwatched : []), ...added]));
}

/** The drafts of requests that have closed, also while this page was not open. */
async function rescueComments() {
  const isOpen = (/** @type {string} */ id) => answering.has(id) || pending.value?.some(({ request }) => request === id);
  for (const asked of drafted().filter(({ request }) => !isOpen(request))) {
    try {
      const settled = await answerTo(asked);
      if (settled) await rescueComment(asked, settled);
    } catch (error) {
      // Its session has been deleted.
      if (error instanceof ApiError && error.status === 404) dropAnswerDraft(asked);
    }
  }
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
    reportSettled([...known.values()].filter(({ request }) => !answering.has(request) && !answered.has(request)));
    rescueComments();
  });

/**
 * Answers a request. Nothing is confirmed until the server has it.
 * @param {Asked & Origin} asked
 * @param {Decision} decision
 */
export async function answer(asked, decision) {
  const { request, session } = asked;
  answering.add(request);
  try {
    await api("POST", `/requests/${request}/answer`, decision);
    dropAnswerDraft(asked);
    const { trust, scope = "session" } = decision;
    const level = trust ? `, and level ${LEVELS[trust].name} ${SCOPES[scope].extent}` : "";
    const given = decision.answers?.filter(Boolean).join("; ") ?? pastTense(asked, decision.answer);
    report([{ session, text: `You answered: ${given}${level} · ${gist(asked)}` }]);
  } catch (error) {
    answering.delete(request);
    // On a hub this also means that the machine is offline, and the request is then still open.
    if (asked.machine || !(error instanceof ApiError && error.status === 409)) throw error;
    report([{ session, text: `Too late: ${error.message}` }]);
  }
  answered.add(request);
  pending.set(pending.value?.filter((other) => other.request !== request) ?? null);
}
