// The parts of OpenCode's plugin API and of its runtime that gate.js uses.

declare namespace OpenCode {
  interface ToolCall {
    tool: string;
    sessionID: string;
    callID: string;
  }

  interface Config {
    agent?: Record<string, { permission?: Record<string, unknown> }>;
    mcp?: Record<string, { type?: string; environment?: Record<string, string> }>;
  }

  interface Client {
    tool: { ids(options: { throwOnError: true }): Promise<{ data: string[] }> };
  }

  interface Hooks {
    config?(config: Config): Promise<void>;
    /** Throwing denies the call. */
    "tool.execute.before"?(call: ToolCall, output: { args: unknown }): Promise<void>;
  }

  type Plugin = (input: { client: Client }) => Promise<Hooks>;
}

declare module "node:process" {
  const process: {
    env: Record<string, string | undefined>;
    stdin: unknown;
    stdout: { write(text: string): boolean };
  };
  export default process;
}

declare module "node:readline" {
  export function createInterface(options: { input: unknown }): {
    on(event: "line", listener: (line: string) => void): void;
  };
}
