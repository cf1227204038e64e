//! A second `BeforeTool` hook, for the calls that no policy of ours stands behind.
//!
//! Gemini runs a tool whose hook was killed. So the gate leaves a receipt of its verdict, and a hook that starts
//! only after the gate has ended denies any call that lacks one.

use anyhow::{Context, Result};

use live_capture::Hook;
use live_capture::gemini::tools::MCP_PREFIX;
use live_capture::hook_run::{PATTERNS_ONLY, drop_in_flags};
use live_model::text;
use live_store::{Change, Gating};

/// Makes `live-gate` the second hook.
pub const CHECK: &str = "--check-receipt";
const RECEIPTS: &str = "gemini:receipt:";

/// Both hooks get the same timestamp. Identical calls share a prefix, and each takes one receipt.
fn prefix(hook: &Hook) -> String {
    let call = format!("{} {} {}", hook.text("timestamp"), hook.text("tool_name"), hook.payload["tool_input"]);
    format!("{RECEIPTS}{}:", text::digest(call))
}

/// The receipt, if the second hook will come for it: for any call of drop-in hooks, and otherwise for an MCP tool.
pub fn leave(hook: &Hook, call: &str, allowed: bool) -> Option<Change> {
    let is_drop_in = hook.args.iter().any(|arg| drop_in_flags(Gating::Every).contains(&arg.as_str()));
    let is_checked = is_drop_in || (hook.text("tool_name").starts_with(MCP_PREFIX) && !hook.has_arg(PATTERNS_ONLY));
    is_checked.then(|| Change::note(prefix(hook) + call, allowed.to_string()))
}

/// Whether the gate allowed the call. An error means that it gave no verdict.
pub fn take(hook: &Hook) -> Result<bool> {
    hook.store.context("the log cannot be read")?.write(|tx| {
        let (name, allowed) = tx.notes(hook.session, &prefix(hook))?.pop().context("the gate did not answer")?;
        tx.apply(hook.session, [Change::forget(name)])?;
        Ok(allowed == "true")
    })
}
