// Requests to the server.
import { capitalised } from "../text/format.js";
import { Cell } from "./cell.js";
import { withRetryKey } from "./retry.js";

/** If the server stalls, every open tab shows as offline after this long. */
export const TIMEOUT_MS = 12_000;

/** The token of this tab. It becomes null when the server stops accepting it. */
export const token = new Cell(/** @type {string | null} */ (null));

/** On a hub, the machine that serves the routes which name no session. */
export const machine = { id: "" };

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

const unreachable = () => new ApiError(0, "live cannot be reached");

/**
 * Whether the server understood and said no, so that trying again would not help.
 * @param {unknown} error
 */
export const isRefusal = (error) =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && ![408, 429].includes(error.status);

/**
 * Whether the server may have done it all the same. A proxy answers 502 to 504 for a reply that it lost.
 * @param {unknown} error
 */
export const isUnconfirmed = (error) => error instanceof ApiError && [0, 502, 503, 504].includes(error.status);

/** @param {unknown} error */
export const explain = (error) => capitalised(error instanceof Error ? error.message : String(error));

/**
 * `timeout` is how long to wait for the reply to begin, in milliseconds.
 * `key` names an action across its retries. It is made here by default; null is for what may safely be done twice.
 * @typedef {{signal?: AbortSignal, timeout?: number, keepalive?: boolean, key?: string | null}} Options
 */

/**
 * Sent instead of the token. Only this run of the server accepts it, so it is useless to whoever takes the port next.
 * @type {Promise<string> | undefined}
 */
let pass;
token.watch(() => (pass = undefined));

/** @param {ArrayBuffer} bytes */
const hex = (bytes) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

/**
 * Throws unless the server proves that it issued this secret. Call it before sending one.
 * @param {string} secret
 */
async function requireProof(secret) {
  const { subtle } = crypto;
  // Missing on plain HTTP away from loopback, where the network can rewrite this page anyway.
  if (!subtle) return;
  const [encoder, nonce] = [new TextEncoder(), crypto.randomUUID()];
  const digest = await subtle.digest("SHA-256", encoder.encode(secret));
  const key = await subtle.importKey("raw", digest, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const { proof } = await send(null, "POST", "/proof", { hint: hex(digest).slice(0, 16), nonce }).catch((error) => {
    if (error.status === 401 || error.status === 403) throw error;
    return {};
  });
  if (proof !== hex(await subtle.sign("HMAC", key, encoder.encode(nonce)))) throw unreachable();
}

/** @param {{code: string, name: string, discard: boolean}} body */
export const spendCode = (body) => requireProof(body.code).then(() => send(null, "POST", "/sign-in", body));

/** @param {string} secret */
async function newPass(secret) {
  await requireProof(secret);
  return (await send(secret, "POST", "/pass")).pass;
}

/**
 * @param {string} method
 * @param {string} path below `/api`
 * @param {object} [body] sent as JSON, unless it is a file
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function api(method, path, body, options) {
  if (method !== "GET" && options?.key === undefined) {
    const run = (/** @type {string} */ key) => api(method, path, body, { ...options, key });
    return withRetryKey(JSON.stringify([method, path, body]), run, isUnconfirmed);
  }
  const secret = token.value;
  if (!secret) throw new ApiError(401, "not signed in");
  for (let retried = false; ; retried = true) {
    const used = (pass ??= newPass(secret));
    try {
      return await send(await used, method, path, body, options);
    } catch (error) {
      const { status } = /** @type {ApiError} */ (error);
      // The port may have changed hands, so the next request asks for proof again.
      if (pass === used && (status || !options?.signal?.aborted)) pass = undefined;
      if (token.value !== secret) throw error;
      if (status === 401) token.set(null);
      // The server has restarted, and did nothing with this request.
      if (status !== 412 || retried) throw error;
    }
  }
}

/**
 * @param {string | null} bearer
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
async function send(bearer, method, path, body, { signal, timeout = TIMEOUT_MS, keepalive, key } = {}) {
  const headers = new Headers(bearer ? { Authorization: `Bearer ${bearer}` } : {});
  if (body) headers.set("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
  if (machine.id) headers.set("Live-Machine", machine.id);
  if (key) headers.set("Idempotency-Key", key);
  const stalled = new AbortController();
  let timer = setTimeout(() => stalled.abort(), timeout);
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
    timer = setTimeout(() => stalled.abort(), timeout + Number(response.headers.get("Content-Length")) / 20);
    text = await response.text();
  } catch {
    throw unreachable();
  } finally {
    clearTimeout(timer);
  }
  const reply = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (!response.ok) throw new ApiError(response.status, reply.error ?? `the server answered ${response.status}`);
  return reply;
}

/** @param {string} path */
export const get = (path) => api("GET", path);
