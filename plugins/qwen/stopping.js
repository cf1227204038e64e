// Node loads this into Qwen Code before Qwen's own code.
//
// Qwen stops a background subagent only by keys in a dialog, which a draft keeps closed. So this finds Qwen's list of
// them, and stops them all when the keeper leaves a file in this script's folder. Removing that file is the answer.

{
  const ORDER = "stop-subagents";
  const POLL_MS = 200;
  const [files, timers] = [require("node:fs"), require("node:timers")];
  const order = `${__dirname}/${ORDER}`;
  /** @type {Set<Qwen.Registry>} */
  const registries = new Set();

  const obey = () => {
    if (!files.existsSync(order)) return;
    // A notification would start the main agent's next turn.
    for (const registry of registries) registry.abortAll({ notify: false, persistedStatus: "cancelled" });
    files.rmSync(order, { force: true });
  };

  /** @param {Qwen.Registry} prototype */
  const watchRegistries = (prototype) => {
    const { register } = prototype;
    prototype.register = function (...args) {
      // Polling, since a watcher of the folder fails on a machine that has run out of them.
      if (registries.size === 0) timers.setInterval(obey, POLL_MS).unref();
      registries.add(this);
      return register.apply(this, args);
    };
  };

  // Qwen's bundle exports nothing to us, but it gives each class its name in this way.
  Object.defineProperty = new Proxy(Object.defineProperty, {
    apply(define, self, args) {
      if (args[1] === "name" && args[2]?.value === "BackgroundTaskRegistry") watchRegistries(args[0].prototype);
      return Reflect.apply(define, self, args);
    },
  });
}
