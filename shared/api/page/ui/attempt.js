// Asking something of the server, and showing how it went.
import { explain } from "../core/api.js";
import { beat } from "../core/pulse.js";
import { html, useState } from "../core/view.js";
import { toast } from "./toasts.js";

/**
 * Asks something of the server, and says so in a toast if it fails.
 * @param {Promise<unknown>} request
 * @param {string} [done] what to say if it works
 */
export const attempt = (request, done) =>
  request
    .then(
      () => done && toast(done),
      (error) => toast(explain(error)),
    )
    .then(beat);

/** The same for a form, which shows its own progress and failure. */
export function useAttempt() {
  const [state, setState] = useState({ busy: false, error: "" });
  /** @param {() => Promise<unknown>} work */
  async function run(work) {
    if (state.busy) return;
    setState({ busy: true, error: "" });
    const error = await work().then(() => "", explain);
    setState({ busy: false, error });
    beat();
  }
  return { ...state, run };
}

/** @param {string | undefined} text */
export const problem = (text) => text && html`<p class="problem" role="alert">${text}</p>`;
