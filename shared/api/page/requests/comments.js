// What a person has typed or chosen for a request. It outlives the review sheet, and the request too.
import { get } from "../core/api.js";
import { draftsFrom, dropDraft, readDraft, updateDraft, useDraft } from "../core/drafts.js";
import { addToDraft } from "../session/draft.js";
import { toast } from "../ui/toasts.js";
/** @import { Answer, Asked, EventOf } from "../types.js" */

/** @typedef {Pick<Asked, "session" | "request" | "seq">} Place */

/** The server stores an approval's comment just after the approval. */
const COMMENT_WAIT_S = 2;

const nameOf = (/** @type {Place} */ { request }) => `request.${request}`;

/**
 * @param {Place} asked
 * @param {object} change its `text` is what moves to the message box if the request closes first
 */
export function updateAnswerDraft(asked, change) {
  const { session, request, seq } = asked;
  updateDraft(nameOf(asked), { ...change, session, request, seq });
}

/** @type {<T>(asked: Place, blank: T) => T} */
export const useAnswerDraft = (asked, blank) => useDraft(nameOf(asked), blank)[0];

/** @type {(asked: Place, text: string) => void} */
export const setComment = (asked, text) => updateAnswerDraft(asked, { text });

/** @param {Place} asked */
export const useComment = (asked) => useAnswerDraft(asked, { text: "" }).text;

/** @param {Place} asked */
export const dropAnswerDraft = (asked) => dropDraft(nameOf(asked));

/** The requests that have a draft. @returns {Place[]} */
export const drafted = () => draftsFrom("request.");

/**
 * Whether the agent got this text, from another tab or by an answer whose reply was lost.
 * @type {(text: string, settled: Answer) => Promise<boolean>}
 */
async function wasSent(text, { session, request, seq, answer, reason, answers, by_id }) {
  if (!by_id) return false;
  if (answers?.length) return text.split("\n").every((line) => answers.some((given) => given.includes(line)));
  if (answer === "deny") return reason?.trim() === text;
  /** @type {{events: EventOf<"message">[]}} */
  const { events } = await get(`/sessions/${session}/events?kind=message&after=${seq}&wait=${COMMENT_WAIT_S}&requests=0`);
  return events.some((event) => event.message === `comment-${request}` && event.text.trim() === text);
}

/** @type {(asked: Place, settled: Answer) => Promise<void>} */
export async function rescueComment(asked, settled) {
  const typed = () => readDraft(nameOf(asked), { text: "" }).text.trim();
  // Read again after the wait, in which another tab may have dealt with it.
  if (typed() && !(await wasSent(typed(), settled)) && typed()) {
    addToDraft(asked.session, typed());
    toast("The request has closed. What you typed was not sent, and is in the session's message box.");
  }
  dropAnswerDraft(asked);
}
