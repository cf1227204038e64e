// A hub's machines, members and audit log.
import { api, get } from "../core/api.js";
import { useNow } from "../core/clock.js";
import { html, useState } from "../core/view.js";
import { Code } from "../text/code.js";
import { ago } from "../text/format.js";
import { attempt, problem, useAttempt } from "../ui/attempt.js";
import { Choice, typed } from "../ui/fields.js";
import { Section } from "../ui/section.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { useHub } from "./choice.js";
/** @import { Children, Hub } from "../types.js" */

const ALLOWS = { watch: "The hub only watches", answer: "The hub can answer and steer", all: "The hub can do everything" };

/** @param {{name: string, path: string, children: Children}} props */
function Remove({ name, path, children }) {
  const [asking, setAsking] = useState(false);
  const { busy, error, run } = useAttempt();
  const remove = () => run(() => api("DELETE", path).then(() => setAsking(false)));
  const footer = html`${problem(error)}
    <div class="buttons"><${SteadyButton} type="submit" class="danger" unready=${busy}>Remove<//></div>`;
  return html`<button type="button" class="small" aria-label=${`Remove ${name}`} onClick=${() => setAsking(true)}>Remove</button>
    ${asking && html`<${Sheet} title=${`Remove ${name}?`} footer=${footer} onSubmit=${remove} onClose=${() => setAsking(false)}><p>${children}</p><//>`}`;
}

/** @param {{hub: Hub}} props */
function Machines({ hub }) {
  const [now, [link, setLink]] = [useNow(30_000), useState("")];
  const rows = hub.machines.map(
    ({ id, name, owner, online, seen_at, allow }) => html`<li key=${id}>
      <div class="entry">
        <span><b>${name}</b> ${owner !== hub.member && html`<span class="chip">${owner}</span>`}</span>
        <small>${online ? "Online" : seen_at ? `Offline, last seen ${ago(seen_at, now)}` : "Offline"} · ${ALLOWS[allow]}</small>
      </div>
      <${Remove} name=${name} path=${`/hub/machines/${id}`}>The hub deletes its copies of this machine's sessions. The machine keeps its own.<//>
    </li>`,
  );
  const add = html`<button type="button" class="small" onClick=${() => attempt(api("POST", "/hub/links").then((made) => setLink(made.link)))}>
    Add a machine
  </button>`;
  return html`<${Section} title="Machines" beside=${add}>
    ${rows.length > 0 ? html`<ul class="list">${rows}</ul>` : html`<p class="card muted">No machine has joined yet.</p>`}
    <div role="status" class="made-link">${link && html`<${Code} label="Run this on the machine within five minutes" text=${`live hub join '${link}'`} />`}</div>
  <//>`;
}

function Invite() {
  const [[name, setName], [admin, setAdmin], [made, setMade]] = [useState(""), useState(false), useState({ name: "", link: "" })];
  const { busy, error, run } = useAttempt();
  /** @param {Event} event */
  function invite(event) {
    event.preventDefault();
    run(async () => {
      setMade({ name, link: (await api("POST", "/hub/members", { name: name.trim(), admin })).link });
      setName("");
      setAdmin(false);
    });
  }
  return html`<form class="stack invite" onSubmit=${invite}>
    <div class="inline">
      <input required aria-label="New member's name" placeholder="A new member's name" value=${name} onInput=${typed(setName)} />
      <${SteadyButton} type="submit" unready=${busy}>Invite<//>
    </div>
    ${name && html`<${Choice} type="checkbox" label="Admin" hint="Manages members and machines, and reads the audit log." checked=${admin} onChange=${() => setAdmin(!admin)} />`}
    ${problem(error)}
    <div role="status">${made.link && html`<${Code} label=${`Link for ${made.name}, which works once`} text=${made.link} />`}</div>
  </form>`;
}

async function downloadAudit() {
  /** @type {{number: number}[]} */
  const entries = [];
  for (let more = true; more; ) {
    const page = await get(`/hub/audit?after=${entries.at(-1)?.number ?? 0}`);
    entries.push(...page.entries);
    more = page.more;
  }
  const file = new Blob(entries.map((entry) => `${JSON.stringify(entry)}\n`));
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "audit.jsonl" }).click();
}

/** @param {{hub: Hub}} props */
function Members({ hub }) {
  const rows = hub.members.map(
    ({ id, name, admin, joined }) => html`<li key=${id}>
      <div class="entry">
        <span><b>${name}</b> ${name === hub.member && html`<span class="chip">You</span>`}</span>
        <small>${admin ? "Admin" : "Member"}${!joined && ", invited"}</small>
      </div>
      ${
        hub.admin &&
        name !== hub.member &&
        html`<${Remove} name=${name} path=${`/hub/members/${encodeURIComponent(name)}`}>Their machines, devices and links end at once, and the hub deletes its copies of their sessions.<//>`
      }
    </li>`,
  );
  const audit = html`<button type="button" class="small" onClick=${() => attempt(downloadAudit())}>Download the audit log</button>`;
  return html`<${Section} title="Members" beside=${audit}><ul class="list">${rows}</ul>${hub.admin && html`<${Invite} />`}<//>`;
}

export function HubSettings() {
  const { data, error } = useHub();
  return html`${problem(error)}${data && html`<${Machines} hub=${data} /><${Members} hub=${data} />`}`;
}
