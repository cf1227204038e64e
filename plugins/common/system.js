// Processes and time. The modules are joined into one file, so this one alone imports what others share.

import childProcess from "node:child_process";
import process from "node:process";

export { childProcess, process };

/**
 * Runs a program on a JSON payload, and gives its output. Throws unless it exits with 0.
 * @param {string[]} argv
 * @param {object} payload
 * @param {AbortSignal} [signal] Ends the program.
 * @returns {Promise<string>}
 */
export function runProgram([program, ...args], payload, signal) {
  return new Promise((resolve, reject) => {
    const input = JSON.stringify(payload);
    const child = childProcess.spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], signal });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("error", reject);
    child.on("close", (status) => (status === 0 ? resolve(output) : reject(new Error(`${program} gave no answer`))));
    // A program that does not read its input fails in one of the ways above too.
    child.stdin.on("error", () => {}).end(input);
  });
}

/**
 * What `promise` gives, or nothing if that takes too long.
 * @template T
 * @param {number} ms
 * @param {Promise<T>} promise
 * @returns {Promise<T | undefined>}
 */
export function within(ms, promise) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Resolves to whether `isSeen` came true in time.
 * @param {number} ms
 * @param {() => unknown} isSeen
 */
export async function waitUntil(ms, isSeen) {
  const deadline = Date.now() + ms;
  while (!isSeen()) {
    if (Date.now() >= deadline) return false;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  return true;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
