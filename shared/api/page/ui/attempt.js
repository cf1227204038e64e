// Sending a request to the server, and showing the outcome.
import { explain, isUnconfirmed } from "../core/api.js";
import { markChanged } from "../core/updates.js";
import { html, useState } from "../core/view.js";
import { toast } from "./toasts.js";

/** @param {unknown} error */
const explainFailure = (error) => (isUnconfirmed(error) ? `Not confirmed: ${/** @type {Error} */ (error).message}. It is safe to try again.` : explain(error));

/**
 * Waits for a request, and shows a toast if it fails.
 * @param {Promise<unknown>} request
 * @param {string} [done] the toast to show if it succeeds
 */
export const attempt = (request, done) =>
  request
    .then(
      () => done && toast(done),
      (error) => toast(explainFailure(error)),
    )
    .then(markChanged);

/** The same for a form, which shows its own progress and failure. */
export function useAttempt() {
  const [state, setState] = useState({ busy: false, error: "" });
  /** @param {() => Promise<unknown>} work */
  async function run(work) {
    if (state.busy) return;
    setState({ busy: true, error: "" });
    const error = await work().then(() => "", explainFailure);
    setState({ busy: false, error });
    markChanged();
  }
  return { ...state, run };
}

/** @param {string | undefined} text */
export const problem = (text) => text && html`<p class="problem" role="alert">${text}</p>`;
