// The session's live screen, which the owner can type into.
import { api, explain, isRefusal } from "../core/api.js";
import { leading, sleep } from "../core/pulse.js";
import { html, useEffect, useRef, useState } from "../core/view.js";
import { styled } from "../text/styled.js";
import { icon } from "../ui/icon.js";
import { problem, toast } from "../ui/toasts.js";
import { bytesOf, namedKey, pasted, withControl } from "./keys.js";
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

/**
 * Sends keys in order, and never twice: keys that may be lost are dropped with those behind them.
 * @param {string} id
 */
function useKeyboard(id) {
  const line = useRef({ waiting: "", busy: false }).current;
  return async (/** @type {string} */ keys) => {
    line.waiting += keys;
    if (line.busy) return;
    line.busy = true;
    while (line.waiting) {
      const text = line.waiting;
      line.waiting = "";
      await api("POST", `/sessions/${id}/keys`, { text }).catch((error) => {
        line.waiting = "";
        toast(`${isRefusal(error) ? "Not typed" : "Your last keys may be lost"}. ${explain(error)}`);
      });
    }
    line.busy = false;
  };
}

/** @param {{id: string, screen: Screen, field: {current: HTMLElement | null}}} props */
function Keyboard({ id, screen, field }) {
  const type = useKeyboard(id);
  const [control, setControl] = useState(false);
  /** @param {{currentTarget: HTMLTextAreaElement, isComposing?: boolean}} event */
  function onInput({ currentTarget: input, isComposing }) {
    if (isComposing && !control) return;
    type((control ? withControl(input.value) : input.value).replaceAll("\n", "\r"));
    input.value = "";
    setControl(false);
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const bytes = bytesOf(event, screen);
    if (!bytes) return;
    event.preventDefault();
    type(bytes);
  }
  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    event.preventDefault();
    type(pasted(event.clipboardData?.getData("text") ?? "", screen));
  }
  /** @type {(name: string, face: unknown, label?: string) => unknown} */
  const key = (name, face, label) =>
    html`<button type="button" aria-label=${label} onClick=${() => type(namedKey(name, screen) ?? "")}>${face}</button>`;
  const arrows = ["Left", "Down", "Up", "Right"].map((way) =>
    key(`Arrow${way}`, icon(`arrow-${way.toLowerCase()}`), way),
  );
  function holdControl() {
    setControl(!control);
    field.current?.focus();
  }
  // A press on a key must not take the focus, or a phone would put its keyboard away.
  return html`<div class="keyboard column">
    <div class="keys" role="group" aria-label="Keys" onMouseDown=${(/** @type {Event} */ event) => event.preventDefault()}>
      ${key("Escape", "Esc")}${key("Tab", "Tab")}
      <button type="button" aria-pressed=${control} onClick=${holdControl}>Ctrl</button>
      ${arrows}${key("Enter", "⏎", "Enter")}
    </div>
    <textarea ref=${field} rows="1" aria-label="Type into the terminal. Shift-Tab leaves it." placeholder="Type into the terminal"
      autocapitalize="off" autocomplete="off" spellcheck=${false}
      onInput=${onInput} oncompositionend=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste} />
  </div>`;
}

/** @param {{session: Session}} props */
export function Terminal({ session }) {
  const running = session.state !== "ended";
  const { screen, error } = useScreen(session.id, running);
  const field = useRef(/** @type {HTMLElement | null} */ (null));
  const cursorLine = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => void cursorLine.current?.scrollIntoView({ block: "nearest" }), [screen?.cursor[1]]);
  if (!running || !screen) {
    const why = running ? `${error}.` : "The terminal closed when the session ended.";
    return html`<div class="scroller"><div class="column">
      ${(error || !running) && html`<div class="empty"><p><b>No terminal to show</b></p><p>${why}</p></div>`}
    </div></div>`;
  }
  const [column, row] = screen.cursor;
  return html`<div class="terminal" tabindex="0" role="region" aria-label="Terminal screen"
      onClick=${() => getSelection()?.isCollapsed && field.current?.focus()}>
      <div class="grid" style=${{ "--columns": screen.cols }}>
        ${screen.lines.map((line, index) => html`<div ref=${index === row ? cursorLine : null}>${styled(line)}</div>`)}
        ${screen.cursor_visible && html`<span class="cursor" style=${{ left: `${column}ch`, top: `${row}lh` }}></span>`}
      </div>
    </div>
    ${problem(error)}
    <${Keyboard} id=${session.id} screen=${screen} field=${field} />`;
}
