// The parts of OpenCode's plugin API and of its server's data that the plugin uses.

declare namespace OpenCode {
  interface ModelId {
    providerID: string;
    modelID: string;
  }

  interface Session {
    id: string;
    parentID?: string;
    title: string;
    cost?: number;
  }

  interface Message {
    id: string;
    sessionID: string;
    role: "user" | "assistant";
    agent: string;
    model: ModelId & { variant?: string };
    /** True on the reply that is a compaction's summary. */
    summary?: unknown;
  }

  interface ToolOutput {
    output?: string;
    error?: string;
    attachments?: unknown;
    /** An MCP tool's result. */
    content?: { text?: string }[];
    metadata?: {
      exit?: number | null;
      interrupted?: boolean;
      /** The session of a `task` call's subagent. */
      sessionId?: string;
      filediff?: { file: string; patch: string };
      files?: { filePath: string; movePath?: string; patch: string }[];
    };
  }

  type PartOf<T> = { id: string; sessionID: string; messageID: string } & T;
  type TextPart = PartOf<{
    type: "text" | "reasoning";
    text: string;
    synthetic?: boolean;
    ignored?: boolean;
    time?: { end?: number };
    /** `live` holds the id of a viewer's message. */
    metadata?: { live?: string };
  }>;
  type ToolPart = PartOf<{
    type: "tool";
    tool: string;
    callID: string;
    metadata?: { providerExecuted?: boolean };
    state: ToolOutput & { status: "pending" | "running" | "completed" | "error"; input: Record<string, unknown> };
  }>;
  type StepEnd = PartOf<{
    type: "step-finish";
    tokens: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
  }>;
  type Part = TextPart | ToolPart | StepEnd | PartOf<{ type: "step-start" } | { type: "subtask"; prompt: string }>;

  interface Request {
    id: string;
    sessionID: string;
    tool?: { callID: string };
  }
  type Permission = Request & { permission: string; patterns: string[]; metadata: object };
  type Questions = Request & { questions: { question: string; options: { label: string }[]; multiple?: boolean }[] };

  interface Events {
    "session.created": { info: Session };
    "session.updated": { info: Session };
    "session.status": { sessionID: string; status: { type: "busy" | "idle" | "retry"; attempt?: number; message?: string } };
    "session.error": { sessionID?: string; error?: { name: string; data?: { message?: string; statusCode?: number } } };
    "session.compacted": { sessionID: string };
    "message.updated": { info: Message };
    "message.part.updated": { part: Part };
    "message.part.delta": { partID: string; delta: string };
    "todo.updated": { sessionID: string; todos: { content: string; status: string }[] };
    "permission.asked": Permission;
    "permission.replied": { requestID: string; reply: "once" | "always" | "reject" };
    "question.asked": Questions;
    "question.replied": { requestID: string; answers: string[][] };
    "question.rejected": { requestID: string };
  }
  type Event = { [Type in keyof Events]: { type: Type; properties: Events[Type] } }[keyof Events];

  type Permissions = { permission?: Record<string, unknown> };
  interface Config extends Permissions {
    agent?: Record<string, Permissions>;
    /** An older name of `agent`. */
    mode?: Record<string, Permissions>;
    mcp?: Record<string, { type?: string; environment?: Record<string, string> }>;
  }

  interface ToolCall {
    tool: string;
    sessionID: string;
    callID: string;
  }

  interface Hooks {
    config(config: Config): Promise<void>;
    event(input: { event: Event }): Promise<void>;
    dispose(): Promise<void>;
    "chat.message"(input: unknown, output: { message: Message; parts: Part[] }): Promise<void>;
    "chat.params"(input: { sessionID: string; message: Message; model: { id: string; limit: { context: number } } }): Promise<void>;
    "shell.env"(input: unknown, output: { env: Record<string, string> }): Promise<void>;
    /** Throwing denies the call. */
    "tool.execute.before"(call: ToolCall, output: { args: Record<string, unknown> }): Promise<void>;
    "tool.execute.after"(call: ToolCall, output?: ToolOutput): Promise<void>;
  }

  /** The client's own methods lack some of the server's routes. */
  interface Client {
    _client: { request(options: { method: string; url: string; body?: object }): Promise<{ data?: unknown; error?: unknown }> };
  }

  type Plugin = (input: { client: Client; directory: string; worktree: string }) => Promise<Hooks>;

  /** What the terminal would send a prompt with. */
  interface Choices {
    sessionID?: string;
    agent?: string;
    model?: ModelId;
    variant?: string;
  }

  /** From the server's plugin to the terminal's, which answers with the same `number`. */
  interface TerminalOrder {
    number?: number;
    agent?: string;
    model?: ModelId;
    command?: string;
  }

  interface TerminalApi {
    route: { current: { name: string; params?: { sessionID?: string } } };
    keymap: { dispatchCommand(name: string): void };
    slots: { register(plugin: { slots: { app(): null } }): void };
    lifecycle: { onDispose(work: () => void): void };
  }

  /** The terminal's own state. */
  interface Local {
    agent: { current(): { name: string } | undefined; set(name: string): void };
    model: { current(): ModelId | undefined; set(model: ModelId): void; variant: { current(): string | undefined } };
  }
}

declare module "solid-js" {
  export function getOwner(): { context: Record<symbol, Partial<OpenCode.Local> | undefined> | null } | null;
  export function createEffect(effect: () => void): void;
}
