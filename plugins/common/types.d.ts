// What a plugin and `live` say to each other. `shared/agents/plugin` is the other side.

declare namespace Live {
  interface Call {
    /** Our own id, since some providers use theirs again. */
    id: string;
    tool: string;
    input: Record<string, unknown>;
    cwd: string;
    subagent?: string;
    /** The MCP server whose tool it is, where the tool's name does not show that. */
    server?: string;
    /** The tool is the user's own, whatever its name. */
    custom?: boolean;
    /** The call's turn began in plan mode. */
    plans?: boolean;
  }

  interface Verdict {
    allow: boolean;
    reason?: string;
    /** One text for each question. */
    answers?: string[];
    /** The gate has only looked at the patterns, or has left the call to the launcher's gate. */
    abstains?: boolean;
  }

  interface State {
    /** Whether orders can be carried out. */
    ready?: boolean;
    dialog?: boolean;
    model?: string;
    models?: { id: string; label: string }[];
    mode?: "default" | "plan";
    commands?: { name: string; description?: string }[];
    context?: { tokens: number | null; window?: number };
    cost?: number;
    tasks?: { content: string; status: string }[];
  }

  interface Result {
    id: string;
    ok: boolean;
    output: string;
    /** The tool was run for the model, so the log must hold an allow. */
    ran: boolean;
    diffs?: { path: string; diff: string }[];
    /** Whatever may hold pictures. */
    attachments?: unknown;
  }

  type Outcome = "done" | "failed" | "stopped";

  type Report = { subagent?: string } & (
    | { type: "hello"; pid: number; nested: boolean }
    | ({ type: "state" } & State)
    | { type: "conversation"; id: string; origin: "new" | "fork" | "saved" }
    /** `prepare` comes before a turn's prompt, and is answered with `notes` for the model. */
    | { type: "cleared" | "prepare" | "working" }
    | { type: "prompt" | "streaming" | "reply" | "thinking" | "notice"; text: string }
    /** The agent keeps trying a request that fails with `text`, until `unstuck`. */
    | { type: "stuck"; text: string }
    | { type: "unstuck" }
    | { type: "delivered"; message: string }
    | ({ type: "call"; gated: boolean } & Call)
    | ({ type: "result" } & Result)
    | { type: "answered"; id: string; allow: boolean; answers?: string[] }
    | { type: "usage"; input: number; output: number }
    | { type: "subagent"; call?: string; name: string; task: string }
    /** The end of a turn, or of a subagent's work. */
    | { type: "end"; outcome: Outcome; error?: string }
    | { type: "done"; number: number; error?: string }
  );

  interface Answer {
    notes?: string[];
    /** To `hello`: this process was started by the session's agent. */
    nested?: boolean;
  }

  /** Each returns once its effect has been reported, and throws if it has none. */
  interface Orders {
    message?(order: { id: string; text: string }): Promise<void>;
    interrupt?(): Promise<void>;
    model?(order: { name: string }): Promise<void>;
    plan?(order: { on: boolean }): Promise<void>;
    command?(order: { name: string; arguments: string }): Promise<void>;
  }
}
