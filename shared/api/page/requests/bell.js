// The sessions that wait for an answer, from any screen.
import { useCell } from "../core/cell.js";
import { html } from "../core/view.js";
import { baseName } from "../text/format.js";
import { Menu } from "../ui/menu.js";
import { pending } from "./pending.js";
import { gist } from "./wording.js";

export function Bell() {
  const open = useCell(pending) ?? [];
  const sessions = Map.groupBy(open, (asked) => asked.session);
  const links = [...sessions].map(
    ([session, [first, ...more]]) =>
      first &&
      html`<a href=${`/s/${session}`}>
        <span class="two-lines"><b>${first.title}</b><small>${baseName(first.session_cwd)} · ${gist(first)}</small></span>
        ${more.length > 0 && html`<span class="chip">+${more.length}</span>`}
      </a>`,
  );
  return html`<${Menu} name="bell" label=${`Waiting for approval: ${open.length}`} badge=${open.length}>
    ${open.length > 0 ? links : html`<p class="muted">Nothing is waiting.</p>`}
  <//>`;
}
