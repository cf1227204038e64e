// Choosing the machine for what concerns no session: starting one, and rules and levels.
import { machine } from "../core/api.js";
import { useFresh } from "../core/fresh.js";
import { recall, remember } from "../core/storage.js";
import { html, useState } from "../core/view.js";
import { Select } from "../ui/fields.js";
/** @import { Children, Hub, Machine } from "../types.js" */

/** @returns {{data?: Hub, error?: string}} */
export const useHub = () => useFresh("/hub");

/** @param {{fits: (machine: Machine) => boolean, label: string, otherwise: Children, children: Children}} props */
export function OnMachine({ fits, label, otherwise, children }) {
  const { data } = useHub();
  const [wanted, setWanted] = useState(() => recall("machine"));
  if (!data) return null;
  const usable = data.machines.filter((one) => one.owner === data.member && one.online && one.allow === "all" && fits(one));
  const chosen = usable.find(({ id }) => id === wanted) ?? usable[0];
  if (!chosen) return otherwise;
  machine.id = chosen.id;
  /** @param {string} id */
  function choose(id) {
    remember("machine", id);
    setWanted(id);
  }
  return html`<div class="machine-choice">
      <${Select} label=${label} value=${chosen.id} options=${usable.map(({ id, name }) => [id, name])} onChange=${choose} />
    </div>
    <${Keyed} key=${chosen.id}>${children}<//>`;
}

/** @param {{children: Children}} props */
const Keyed = ({ children }) => children;
