// The conversations that an agent has saved in a folder, to pick one up.
import { api, explain } from "../core/api.js";
import { useNow } from "../core/clock.js";
import { html, useEffect, useState } from "../core/view.js";
import { ago } from "../text/format.js";
import { visible } from "../text/visible.js";
import { problem, useAttempt } from "../ui/attempt.js";
import { Section } from "../ui/section.js";
import { SteadyButton } from "../ui/steady.js";
import { start } from "./form.js";
/** @import { Conversation } from "../types.js" */

/** Some agents are started to list them, so this waits until the folder has been typed. */
const TYPING_PAUSE_MS = 300;
const LIST_TIMEOUT_MS = 70_000;

/** @param {{agent: string, folder: string}} props */
export function Conversations({ agent, folder }) {
  const [listed, setListed] = useState(/** @type {{conversations?: Conversation[], failure?: string}} */ ({}));
  const [picked, setPicked] = useState("");
  const { busy, error, run } = useAttempt();
  const now = useNow(30_000);
  useEffect(() => {
    const stop = new AbortController();
    const list = () =>
      api("GET", `/conversations?${new URLSearchParams({ agent, folder })}`, undefined, { signal: stop.signal, timeout: LIST_TIMEOUT_MS })
        // A folder that is refused may be half typed, and Start says why.
        .catch((cause) => (cause.status === 403 ? {} : { failure: explain(cause) }))
        .then((reply) => stop.signal.aborted || setListed(reply));
    const timer = setTimeout(list, TYPING_PAUSE_MS);
    setListed({});
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [agent, folder]);
  const { conversations = [], failure } = listed;
  if (conversations.length === 0 && !failure) return null;

  /** @param {Conversation} conversation */
  function row({ id, title, updated_at, account, session, is_running }) {
    const pickUp = () =>
      run(() => {
        setPicked(id);
        return start("/conversations/resume", { agent, folder, conversation: id });
      });
    const verb = is_running ? "Open" : "Resume";
    const facts = [is_running ? "Running" : ago(updated_at, now), account, !session && "Begun without live"];
    return html`<li key=${id}>
      <span class="entry"><b class="one-line">${visible(title)}</b><small>${facts.filter(Boolean).join(" · ")}</small></span>
      <${SteadyButton} class="small" aria-label=${`${verb} ${title}`} disabled=${busy} onClick=${pickUp}>${busy && picked === id ? "Starting…" : verb}<//>
    </li>`;
  }
  return html`<${Section} title="Or carry on a conversation">
    ${problem(failure ?? error)} ${conversations.length > 0 && html`<ul class="list">${conversations.map(row)}</ul>`}
  <//>`;
}
