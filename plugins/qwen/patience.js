// Node loads this into Qwen Code before Qwen's own code.
//
// Qwen stops waiting for a hook after 60 seconds, whatever the hook's own time-out, and then runs the tool. No
// setting changes that, so this lengthens that one timer. `live-gate` waits longer than a minute only in a process
// where it has: see `PATIENT` in shared/agents/qwen/gate.rs.

{
  const HOOK_LIMIT_MS = 60_000;
  const LONGEST_TIMER_MS = 2 ** 31 - 1;
  /** @type {{ pid: number, env: Record<string, string | undefined> }} */
  const node = Reflect.get(globalThis, "process");

  globalThis.setTimeout = new Proxy(setTimeout, {
    apply(start, self, [callback, delay, ...rest]) {
      const isHookLimit = delay === HOOK_LIMIT_MS && String(callback).includes("Request timed out waiting for");
      if (isHookLimit) {
        node.env.LIVE_QWEN_PATIENT = String(node.pid);
        // Qwen has relaunched itself by now, and the commands that it runs have no use for this file.
        const options = node.env.NODE_OPTIONS?.replace(/ ?--require "[^"]*\/live-preload\.cjs"/g, "");
        if (options) node.env.NODE_OPTIONS = options;
        else delete node.env.NODE_OPTIONS;
      }
      return Reflect.apply(start, self, [callback, isHookLimit ? LONGEST_TIMER_MS : delay, ...rest]);
    },
  });
}
