// The parts of Pi's extension API that the extension uses.

declare namespace Pi {
  interface Model {
    id: string;
    provider: string;
    name: string;
  }

  type Block = { type: "text"; text: string } | { type: "thinking"; thinking: string } | { type: "toolCall" | "image" };

  interface Usage {
    input: number;
    output: number;
    cacheRead: number;
    cacheWrite: number;
    cost: { total: number };
  }

  interface Message {
    role: "user" | "assistant" | "toolResult" | "custom" | "system";
    content: string | Block[];
    usage?: Usage;
    stopReason?: "stop" | "length" | "toolUse" | "error" | "aborted";
    errorMessage?: string;
  }

  interface Context {
    cwd: string;
    model?: Model;
    /** Fires when the running turn is interrupted. */
    signal?: AbortSignal;
    modelRegistry: { getAvailable(): Model[] };
    sessionManager: { getSessionId(): string; getEntries(): { type: string; message?: Message; usage?: Usage }[] };
    getContextUsage(): { tokens: number | null; contextWindow: number } | undefined;
    isIdle(): boolean;
    hasPendingMessages(): boolean;
    abort(): void;
    compact(options: { customInstructions?: string; onError(error: Error): void }): void;
  }

  interface Tool {
    toolCallId: string;
    toolName: string;
  }

  interface Compaction {
    reason: "manual" | "threshold" | "overflow";
    aborted?: boolean;
    errorMessage?: string;
  }

  interface Events {
    session_start: { reason: "startup" | "reload" | "new" | "resume" | "fork" };
    session_shutdown: object;
    session_before_compact: Compaction;
    session_compact: Compaction;
    session_compact_failed: Compaction;
    before_agent_start: { prompt?: string };
    agent_start: object;
    agent_settled: { aborted: boolean };
    /** The end of one step of the model, with its calls. */
    turn_end: { message: Message };
    message_update: { message: Message };
    message_end: { message: Message };
    /** Throwing denies the call. */
    tool_call: Tool & { input: Record<string, unknown> };
    tool_execution_start: Tool & { args: Record<string, unknown> };
    /** `durationMs` is there only if the tool ran. */
    tool_execution_end: Tool & {
      result?: { content?: Block[]; details?: { patch?: unknown } };
      isError: boolean;
      durationMs?: number;
    };
    model_select: { model: Model };
    ui_prompt_start: object;
    ui_prompt_end: object;
  }

  interface Api {
    on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: Context) => unknown): void;
    getAllTools(): { name: string; sourceInfo: { source: string } }[];
    getCommands(): { name: string; description?: string }[];
    setModel(model: Model): Promise<boolean>;
    sendUserMessage(text: string, options: { deliverAs?: "steer"; expandPromptTemplates?: boolean }): void;
    registerCommand(name: string, command: { handler(args: string, context: { newSession(): Promise<unknown> }): unknown }): void;
    registerProvider(name: string, provider: object): void;
  }
}

declare module "@earendil-works/pi-coding-agent" {
  export class DefaultResourceLoader {
    /** Pi keeps this private. If it goes, `reload` throws, and so no subagent starts ungated. */
    additionalExtensionPaths: string[];
    reload(...options: unknown[]): Promise<void>;
    getExtensions(): { extensions: { path: string; hidden?: boolean }[] };
  }
}
