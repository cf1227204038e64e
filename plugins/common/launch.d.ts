// What `live` puts in front of a plugin when it joins the plugin's modules into one file.

export const launch: {
  /** The keeper's socket, for a plugin that the launcher has loaded. */
  socket: string | null;
  /** For a drop-in plugin: the command that finds or starts a keeper, and prints its socket. */
  hook: string[] | null;
  gate: string[];
  /** Whether `gate` is asked about every call. */
  gatesCalls: boolean;
  /** Whether `gate` also answers the agent's own permission prompts. */
  answersPrompts: boolean;
  headless: boolean;
  /** The plugin's own file. */
  file: string;
  /** The user's own values of the variables that the launcher has changed. Commands get them back. */
  environment: Record<string, string>;
};
