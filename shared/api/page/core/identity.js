// Who this tab is: the owner, by a token that all tabs share, or a guest, by a share link's token.
import { explain, get, isRefusal, spendCode, token } from "./api.js";
import { Cell } from "./cell.js";
import { go } from "./router.js";
import { recall, remember } from "./storage.js";
/** @import { Me } from "../types.js" */

export const me = new Cell(/** @type {Me | null} */ (null));
export const isOwner = () => me.value?.role === "owner";

/** Whether this tab shows a share link in a browser that is signed in as the owner. */
export const isTryingLink = () => Boolean(me.value && !isOwner() && recall("token"));

/** Why this tab is not signed in, if a sign-in has failed or ended. */
export const refusal = new Cell("");

const SYSTEMS = ["iPhone", "iPad", "Android", "Mac", "Windows", "CrOS", "Linux"];
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };

function deviceName() {
  const has = (/** @type {string} */ word) => navigator.userAgent.includes(word);
  const browser = Object.entries(BROWSERS).find(([mark]) => has(mark))?.[1] ?? "Browser";
  return [browser, SYSTEMS.find(has)].filter(Boolean).join(" on ");
}

/** Takes the secret out of the address, so that it is not bookmarked, copied or left in the history. */
export function takeSecret() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (fragment.has("code") || fragment.has("token")) go(location.pathname, { replace: true });
  return fragment;
}

/**
 * Signs in with a link's secret, or else with what is remembered. It throws while the server is unreachable.
 * @param {URLSearchParams} secret
 */
export async function signIn(secret) {
  const share = `share.${location.pathname}`;
  const [code, shared] = [secret.get("code"), secret.get("token")];
  if (shared) {
    // An owner who tries a share link is a guest only until the page is loaded again.
    remember(share, shared);
    return accept(shared);
  }
  for (const known of [recall("token"), !code && recall(share)]) if (known && !me.value) await accept(known);
  if (code) await trade(code);
}

/**
 * A browser that is signed in keeps its token, but still uses the code up.
 * @param {string} code
 */
async function trade(code) {
  const discard = isOwner();
  try {
    const reply = await spendCode({ code, name: deviceName(), discard });
    if (discard) return;
    remember("token", reply.token);
    await accept(reply.token);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (!discard) refusal.set(explain(error));
  }
}

/** @param {string} candidate */
async function accept(candidate) {
  token.set(candidate);
  try {
    me.set(await get("/me"));
    refusal.set("");
  } catch (error) {
    if (!isRefusal(error)) throw error;
    refusal.set(refusal.value || explain(error));
  }
}

/** Reloads `me`, since `can_start` changes when `live daemon` starts or stops. */
export async function refreshMe() {
  const now = await get("/me");
  if (me.value && now.can_start !== me.value.can_start) me.set(now);
}

let last = token.value;
token.watch(() => {
  if (!token.value) {
    const device = last === recall("token");
    if (device) remember("token", null);
    refusal.set(device ? "This device was signed out." : "This link has expired or was revoked.");
    me.set(null);
  }
  last = token.value;
});
