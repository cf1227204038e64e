// Requests to the server.
import { capitalised } from "../text/format.js";
import { Cell } from "./cell.js";

/** Every open tab says offline within this long of a stall. */
export const PATIENCE_MS = 12_000;

/** The bearer token of this tab. It becomes null when the server stops accepting it. */
export const token = new Cell(/** @type {string | null} */ (null));

export class ApiError extends Error {
  /**
   * @param {number} status 0 when no reply came
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Whether the server understood and said no, so that trying again would not help.
 * @param {unknown} error
 */
export const isRefusal = (error) =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && ![408, 429].includes(error.status);

/** @param {unknown} error */
export const explain = (error) => capitalised(error instanceof Error ? error.message : String(error));

/**
 * @param {string} method
 * @param {string} path below `/api`
 * @param {object} [body] sent as JSON, unless it is a file
 * @param {{signal?: AbortSignal, patience?: number, keepalive?: boolean}} [options] `patience` is for the reply to begin
 * @returns {Promise<any>}
 */
export async function api(method, path, body, { signal, patience = PATIENCE_MS, keepalive } = {}) {
  const bearer = token.value;
  const headers = new Headers(bearer ? { Authorization: `Bearer ${bearer}` } : {});
  if (body) headers.set("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
  const stalled = new AbortController();
  let timer = setTimeout(() => stalled.abort(), patience);
  let response;
  let text;
  try {
    response = await fetch(`/api${path}`, {
      method,
      headers,
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, stalled.signal]) : stalled.signal,
      cache: "no-store",
      keepalive,
    });
    clearTimeout(timer);
    // A large reply on a slow line is no stall: allow it 20 KB a second.
    timer = setTimeout(() => stalled.abort(), patience + Number(response.headers.get("Content-Length")) / 20);
    text = await response.text();
  } catch {
    throw new ApiError(0, "live cannot be reached");
  } finally {
    clearTimeout(timer);
  }
  const reply = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (response.status === 401 && token.value === bearer) token.set(null);
  if (!response.ok) throw new ApiError(response.status, reply.error ?? `the server answered ${response.status}`);
  return reply;
}

/** @param {string} path */
export const get = (path) => api("GET", path);
