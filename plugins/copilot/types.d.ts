// The parts of Copilot's SDK that the extension uses.

declare module "@github/copilot-sdk/extension" {
  interface Outcome {
    success?: boolean;
    message?: string;
    /** Copilot wants the person to confirm the change first, and has not made it. */
    confirmation?: object;
  }

  interface Session {
    on(listener: (event: { type: string; agentId?: string; data: { toolName?: string } }) => void): void;
    send(message: { prompt: string; mode: "immediate" }): Promise<string>;
    abort(): Promise<void>;
    rpc: {
      cancelAllBackgroundAgents(): Promise<unknown>;
      model: { switchTo(wanted: { modelId: string }): Promise<Outcome> };
      mode: { get(): Promise<string>; set(wanted: { mode: string }): Promise<Outcome> };
      commands: {
        list(): Promise<{ commands: { name: string; description: string; kind: string }[] }>;
        enqueue(line: { command: string }): Promise<{ queued: boolean }>;
      };
      plan: { readSqlTodos(): Promise<{ rows: { title?: string; status?: string }[] }> };
      ui: {
        handlePendingElicitation(answer: object): Promise<Outcome>;
        handlePendingUserInput(answer: object): Promise<Outcome>;
        handlePendingExitPlanMode(answer: object): Promise<Outcome>;
      };
    };
  }

  export function joinSession(options: object): Promise<Session>;
}

declare module "node:net" {
  interface Socket {
    setEncoding(encoding: "utf8"): Socket;
    on(event: "data" | "error", listener: (text: string) => void): void;
    write(text: string): void;
  }

  const net: { connect(path: string): Socket };
  export default net;
}
