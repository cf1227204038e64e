// The session's live screen.
import { api, explain } from "../core/api.js";
import { leading, sleep } from "../core/updates.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../core/view.js";
import { styled } from "../text/styled.js";
import { problem } from "../ui/attempt.js";
import { Empty } from "../ui/section.js";
import { Keyboard } from "./keyboard.js";
/** @import { Screen, Session } from "../types.js" */

const WAIT_S = 8;
const FRAME_MS = 30;
/** How often a tab that may not hold a connection open looks again. */
const GLANCE_MS = 1000;

/**
 * @param {string} id
 * @param {boolean} running
 */
function useScreen(id, running) {
  const [state, setState] = useState(/** @type {{screen?: Screen, error?: string}} */ ({}));
  useEffect(() => {
    const stop = new AbortController();
    async function follow() {
      let query = "";
      while (!stop.signal.aborted) {
        try {
          if (!document.hidden) {
            const screen = await api("GET", `/sessions/${id}/screen${leading.value ? query : ""}`, undefined, stop);
            query = `?after=${screen.version}&wait=${WAIT_S}`;
            setState({ screen });
          }
        } catch (error) {
          query = "";
          if (!stop.signal.aborted) setState((old) => ({ ...old, error: explain(error) }));
        }
        await sleep(query && leading.value && !document.hidden ? FRAME_MS : GLANCE_MS);
      }
    }
    if (running) follow();
    return () => stop.abort();
  }, [id, running]);
  return state;
}

/** @param {{session: Session}} props */
export function Terminal({ session }) {
  const running = session.state !== "ended";
  const { screen, error } = useScreen(session.id, running);
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const cursor = useRef(/** @type {HTMLElement | null} */ (null));
  // The observer runs at once, and again when a phone's keyboard takes part of the screen.
  useLayoutEffect(() => {
    const view = cursor.current?.closest(".terminal");
    const observer = new ResizeObserver(() => {
      // From the left edge, or the start of each line would stay cut off after a long one.
      view?.scrollTo({ left: 0 });
      cursor.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
    });
    if (view) observer.observe(view);
    return () => observer.disconnect();
  }, [screen?.cursor.join()]);
  if (!running || !screen) {
    const why = running ? `${error}.` : "The terminal closed when the session ended.";
    return html`<div class="scroller"><div class="column">
      ${(error || !running) && html`<${Empty} title="No terminal to show">${why}<//>`}
    </div></div>`;
  }
  const [column, row] = screen.cursor;
  return html`<div class="terminal" tabindex="0" role="region" aria-label="Terminal screen"
      onClick=${() => getSelection()?.isCollapsed && field.current?.focus()}>
      <div class="terminal-grid" style=${{ "--columns": screen.cols }}>
        ${screen.lines.map((line) => html`<div>${styled(line)}</div>`)}
        <span ref=${cursor} class="cursor" style=${{ left: `${column}ch`, top: `${row}lh`, opacity: Number(screen.cursor_visible) }}></span>
      </div>
    </div>
    ${problem(error)}
    <${Keyboard} id=${session.id} screen=${screen} field=${field} />`;
}
