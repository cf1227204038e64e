// The parts of Qwen Code and of Node's API that the preloaded scripts use.

declare namespace Qwen {
  interface Registry {
    register(this: Registry, ...args: unknown[]): unknown;
    abortAll(options: { notify: boolean; persistedStatus: "cancelled" }): void;
  }
}

declare const __dirname: string;

declare module "node:fs" {
  export function existsSync(path: string): boolean;
  export function rmSync(path: string, options: { force: boolean }): void;
}

declare module "node:timers" {
  export function setInterval(work: () => void, ms: number): { unref(): void };
}
