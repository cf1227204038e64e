// The parts of Claude Code's plugin interface that these modules use.

export interface Agent {
  id: string;
  status: string;
  cwd?: string;
}

export interface Engine {
  agent: { list(): Promise<Agent[]> };
  clock: { sleep(ms: number): Promise<void> };
  command: {
    list(): Promise<{ name: string; description: string }[]>;
    run(command: { command: string; args: string }): Promise<{ text?: string; context?: string[] }>;
  };
  fs: { read(path: string): Promise<string> };
  process: {
    run(argv: string[], init: { stdin: string }): Promise<{ exitCode: number }>;
    spawn(request: { argv: string[]; input?: string }): AsyncIterable<{ stream: string; text: string }>;
  };
  prompt: { submit(prompt: { text: string; asUser: true; wait: boolean }): Promise<{ drop?: string }> };
  session: { cwd(): Promise<string>; usage(): Promise<object> };
  state: { get(name: { plugin: string; key: string }): Promise<{ value?: string } | undefined> };
  tool: { call(call: { tool: string; task_id: string }): Promise<ToolResult> };
  turn: { abort(turn: { turnId: string }): Promise<void> };
}

export interface ToolResult {
  deny?: string;
  result?: { backgroundTaskId?: string; taskId?: string };
}

/** Each event's input and result. */
export interface Events {
  "classic.PostToolBatch": [{ agent_id?: string }, unknown];
  "prompt.submit": [{ text: string }, { drop?: string }];
  "session.append": [{ message: { content: { type: string; text?: string }[] } }, unknown];
  "session.measure": [unknown, unknown];
  "session.start": [unknown, unknown];
  "session.stop": [unknown, unknown];
  "state.set": [{ value: string }, unknown];
  "tool.check": [
    { tool: string; input: unknown; tool_use_id?: string; agentId?: string },
    { decision: "allow" | "ask" | "deny"; reason?: string },
  ];
  "tool.run": [{ tool: string; tool_use_id: string; agentId?: string; [argument: string]: unknown }, ToolResult];
  "turn.complete": [{ turnId: string }, unknown];
  "turn.start": [{ turnId: string; text: string; agentId?: string }, unknown];
}

type Next<N extends keyof Events> = ((e: Events[N][0]) => Promise<Events[N][1]>) & {
  called: boolean;
  signal: AbortSignal;
};
type Hook<N extends keyof Events> = (
  $: Engine,
  e: Events[N][0],
  next: Next<N>,
) => Events[N][1] | Promise<Events[N][1]>;

export interface On {
  <N extends keyof Events>(event: N, hook: Hook<N>): { catch(handler: Hook<N>): void };
  <N extends keyof Events>(event: N, matcher: object, hook: Hook<N>): { catch(handler: Hook<N>): void };
}
