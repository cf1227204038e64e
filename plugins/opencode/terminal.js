// live's plugin for OpenCode's terminal. It draws nothing. The chosen agent and model are state of the terminal, which
// the server learns only with a prompt, so this tells the server's plugin of them and changes them on its orders.

import { createEffect, getOwner } from "solid-js";

/** The plugin API lacks this state, so it is taken from the contexts that a slot is drawn in. */
function findLocal() {
  const contexts = getOwner()?.context ?? {};
  const values = Object.getOwnPropertySymbols(contexts).map((key) => contexts[key]);
  return /** @type {OpenCode.Local | undefined} */ (values.find((value) => value?.agent?.set && value.model?.set));
}

/** @param {OpenCode.TerminalApi} api */
async function tui(api) {
  const channel = new BroadcastChannel("live");
  api.lifecycle.onDispose(() => channel.close());

  function app() {
    const local = findLocal();
    if (!local) return null;
    const { agent, model } = local;

    /** @param {number} [number] */
    const tell = (number) => {
      const chosen = model.current();
      /** @type {OpenCode.Choices} */
      const choices = {
        sessionID: api.route.current.params?.sessionID,
        agent: agent.current()?.name,
        model: chosen && { providerID: chosen.providerID, modelID: chosen.modelID },
        variant: model.variant.current(),
      };
      if (choices.agent) channel.postMessage({ number, choices });
    };

    channel.onmessage = (/** @type {MessageEvent<OpenCode.TerminalOrder>} */ { data }) => {
      if ("choices" in data) return;
      if (data.agent) agent.set(data.agent);
      if (data.model) model.set(data.model);
      if (data.command) api.keymap.dispatchCommand(data.command);
      tell(data.number);
    };
    createEffect(() => tell());
    return null;
  }

  api.slots.register({ slots: { app } });
}

export default { id: "live-terminal", tui };
