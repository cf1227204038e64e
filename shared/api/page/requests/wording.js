// Requests and their answers, in words.
import { capitalised } from "../text/format.js";
/** @import { Answer, Asked, Question } from "../types.js" */

/**
 * @param {Asked | undefined} asked
 * @param {Answer["answer"]} answer
 */
export function pastTense(asked, answer) {
  if (asked?.kind === "plan" && answer === "allow") return "approved";
  if (asked?.kind === "plan" && answer === "deny") return "sent back";
  if (asked?.kind === "question" && answer === "allow") return "answered";
  if (asked?.kind === "question" && answer === "deny") return "declined";
  return { allow: "allowed", always: "always allowed", deny: "denied", timeout: "timed out", withdrawn: "withdrawn" }[
    answer
  ];
}

/**
 * Such as "Allowed by reviewer".
 * @param {Asked | undefined} asked
 * @param {Answer} settled
 */
export function verdict(asked, { answer, by }) {
  const what = capitalised(pastTense(asked, answer));
  if (answer === "timeout" || answer === "withdrawn") return what;
  if (by === "rule" && answer !== "deny") return "Passed";
  return `${what} ${by === "terminal" ? "in the terminal" : by === "rule" ? "by a rule" : `by ${by}`}`;
}

/** A form's first field comes after the form's own message. @param {Question | undefined} first */
const questionOf = (first) => (first?.field ? first.question.replace(/\n.*$/, "") : first?.question);

/** @param {Asked} asked */
export function gist(asked) {
  if (asked.kind === "permission_request") return asked.summary;
  return asked.kind === "plan" ? "A plan" : (questionOf(asked.questions[0]) ?? "A question");
}
