// Completing a `/command` or an `@file` in the message box.
import { get } from "../core/api.js";
import { useOnce } from "../core/fresh.js";
import { html, useEffect, useId, useLayoutEffect, useState } from "../core/view.js";
import { visible } from "../text/visible.js";
import { isPlanning } from "./commands.js";
/** @import { Session, SlashCommand } from "../types.js" */

/** @typedef {{text: string, hint?: string}} Suggestion */

const TYPING_PAUSE_MS = 80;
/** These come first. */
const USUAL = ["clear", "compact"];

/** @type {(session: Session, word: string) => Suggestion[]} */
function useCommands(session, word) {
  /** @type {SlashCommand[]} */
  const listed = useOnce(word[0] === "/" ? `/sessions/${session.id}/commands` : null).data?.commands ?? [];
  const own = [
    session.can_switch_model && { name: "model", description: "Switch model" },
    session.can_plan && { name: "plan", description: isPlanning(session) ? "Leave plan mode" : "Enter plan mode" },
  ].filter((command) => command !== false);
  const place = (/** @type {SlashCommand} */ { name }) => name.toLowerCase().indexOf(word.slice(1).toLowerCase());
  const isUsual = (/** @type {SlashCommand} */ { name }) => USUAL.includes(name);
  return [...listed.filter(isUsual), ...own, ...listed.filter((command) => !isUsual(command))]
    .filter((command) => place(command) >= 0)
    .sort((a, b) => Number(`/${b.name}` === word) - Number(`/${a.name}` === word) || Math.sign(place(a)) - Math.sign(place(b)))
    .map(({ name, description }) => ({ text: `/${name}`, hint: description }));
}

/** @type {(session: Session, word: string) => Suggestion[]} */
function useFiles({ id }, word) {
  const [files, setFiles] = useState(/** @type {string[]} */ ([]));
  useEffect(() => {
    if (word[0] !== "@") return;
    let isCurrent = true;
    const ask = () => get(`/sessions/${id}/files?q=${encodeURIComponent(word.slice(1))}`).catch(() => ({ files: [] }));
    const timer = setTimeout(() => ask().then((reply) => isCurrent && setFiles(reply.files)), TYPING_PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [word]);
  return files.map((path) => ({ text: `@${path}` }));
}

/**
 * `word` is what stands before the cursor in `field`. `onPick` gets the text that takes its place.
 * @param {{session: Session, word: string, field: HTMLTextAreaElement, onPick: (text: string) => void}} props
 */
export function Suggestions({ session, word, field, onPick }) {
  const id = useId();
  const [commands, files] = [useCommands(session, word), useFiles(session, word)];
  const [choice, setChoice] = useState({ word, index: 0, dismissed: false });
  const { index, dismissed } = choice.word === word ? choice : { index: 0, dismissed: false };
  const found = dismissed ? [] : word[0] === "/" ? commands : files;
  // A folder stays open, to go on into it.
  const pick = (/** @type {Suggestion} */ { text }) => onPick(text.endsWith("/") ? text : `${text} `);

  useLayoutEffect(() => {
    const active = found[index];
    if (!active) return;
    /** @param {KeyboardEvent} event */
    function onKeyDown(event) {
      const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
      if (event.isComposing || event.shiftKey) return;
      if (step !== undefined) setChoice({ word, index: (index + step) % found.length, dismissed: false });
      else if (event.key === "Escape") setChoice({ word, index, dismissed: true });
      // Enter sends a word that is whole already.
      else if (event.key === "Tab" || (event.key === "Enter" && active.text !== word)) pick(active);
      else return;
      event.preventDefault();
      event.stopImmediatePropagation();
    }
    const relations = { "aria-controls": id, "aria-activedescendant": `${id}-${index}` };
    for (const [name, value] of Object.entries(relations)) field.setAttribute(name, value);
    field.addEventListener("keydown", onKeyDown, { capture: true });
    return () => {
      for (const name of Object.keys(relations)) field.removeAttribute(name);
      field.removeEventListener("keydown", onKeyDown, { capture: true });
    };
  });
  useLayoutEffect(() => document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: "nearest" }), [index, word]);

  // A press must leave the focus in the box, or a phone's keyboard would close.
  const keepFocus = (/** @type {Event} */ event) => event.preventDefault();
  return (
    found.length > 0 &&
    html`<ul id=${id} class="suggestions" role="listbox" tabindex="0" aria-label=${word[0] === "/" ? "Commands" : "Files"} onMouseDown=${keepFocus}>
      ${found.map(
        (one, place) => html`<li key=${one.text} id=${`${id}-${place}`} role="option" aria-selected=${place === index} onClick=${() => pick(one)}>
          <code class="one-line">${visible(one.text)}</code>${one.hint && html`<small class="one-line">${visible(one.hint)}</small>`}
        </li>`,
      )}
    </ul>`
  );
}
