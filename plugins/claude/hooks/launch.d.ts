// The launcher writes launch.js beside these modules, for one run.

/** The command line of `live-gate`, or null if the session has no gate. */
export const gate: string[] | null;
/** Whether every call needs an allow, and not only those that Claude would ask about. */
export const gatesEveryCall: boolean;
/** The command line of `live-hook`. */
export const hook: string[];
/** The named pipe that carries the keeper's orders, and the files of their message and command. Null when headless. */
export const steering: { orders: string; message: string; command: string } | null;
