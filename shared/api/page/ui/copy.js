import { html, useState } from "../core/view.js";
import { icon } from "./icon.js";

/** @param {{text: string}} props */
export function CopyButton({ text }) {
  const [outcome, setOutcome] = useState("");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Not copied");
    }
    setTimeout(() => setOutcome(""), 2000);
  }
  return html`<button type="button" class="quiet small" aria-live="polite" onClick=${copy}>
    ${icon(outcome === "Copied" ? "check" : "copy")}${outcome || "Copy"}
  </button>`;
}
