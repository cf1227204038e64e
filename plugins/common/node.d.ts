// The parts of Node's API that the plugins use. Bun has them too.

declare namespace Node {
  interface Readable {
    setEncoding(encoding: "utf8"): Readable;
    on(event: "data", listener: (text: string) => void): void;
  }

  interface Emitter {
    on(event: "error", listener: (error: Error) => void): this;
    on(event: "close", listener: (status: number | null) => void): this;
    on(event: "connect", listener: () => void): this;
  }

  type Socket = Readable & Emitter & { write(text: string): void; ref(): void; unref(): void; end(): void };

  interface Child extends Emitter {
    stdin: Emitter & { end(text: string): void };
    stdout: Readable;
  }

  interface SpawnOptions {
    env?: Record<string, string | undefined>;
    stdio?: string[];
    signal?: AbortSignal;
  }
}

declare module "node:process" {
  const process: { env: Record<string, string | undefined>; pid: number; argv: string[]; execPath: string };
  export default process;
}

declare module "node:child_process" {
  const childProcess: { spawn(command: string, args: string[], options?: Node.SpawnOptions): Node.Child };
  export default childProcess;
}

declare module "node:net" {
  const net: { connect(path: string): Node.Socket };
  export default net;
}

declare module "node:module" {
  const nodeModule: { syncBuiltinESMExports(): void };
  export default nodeModule;
}
