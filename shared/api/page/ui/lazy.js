import { h, html, useEffect, useState } from "../core/view.js";

/**
 * A component whose code loads when it is first shown.
 * @param {() => Promise<unknown>} load
 */
export function lazy(load) {
  /** @type {unknown} */
  let component;
  return (/** @type {object} */ props) => {
    const [outcome, setOutcome] = useState("");
    useEffect(() => {
      load().then(
        (loaded) => {
          component = loaded;
          setOutcome("loaded");
        },
        () => setOutcome("failed"),
      );
    }, []);
    if (component) return h(component, props);
    // A browser remembers a failed import until the page is loaded again.
    const failure = html`<p class="problem" role="alert">
      This part of the page did not load. <button type="button" onClick=${() => location.reload()}>Reload</button>
    </p>`;
    return outcome === "failed" && failure;
  };
}
