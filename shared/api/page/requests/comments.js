// What a person has typed for a request. It outlives the review sheet, and the request too.
import { Cell, useCell } from "../core/cell.js";
import { addToDraft } from "../session/draft.js";
import { toast } from "../ui/toasts.js";
/** @import { Asked } from "../types.js" */

const comments = new Cell(/** @type {Record<string, string>} */ ({}));

/** @type {(asked: Asked, text: string) => void} */
export const setComment = ({ request }, text) => comments.set({ ...comments.value, [request]: text });

/** @param {Asked} asked */
export const useComment = ({ request }) => useCell(comments)[request] ?? "";

/** @param {Asked} asked one that was settled without the comment */
export function rescueComment(asked) {
  const text = comments.value[asked.request]?.trim();
  if (!text) return;
  setComment(asked, "");
  addToDraft(asked.session, text);
  toast("The request has closed. What you typed was not sent, and is in the session's message box.");
}
