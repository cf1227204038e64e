//! The fields that several of Claude's hook payloads share.

use serde_json::Value;

use super::tools;
use crate::Hook;
use crate::open_calls::{self, OpenCall};
use live_model::call::Call;
use live_model::json::text_of;
use live_model::text;

pub fn subagent(hook: &Hook) -> Option<String> {
    hook.payload["agent_id"].as_str().map(str::to_owned)
}

/// The call that a payload, or an entry of a batch, describes.
pub fn call(hook: &Hook, entry: &Value) -> Call {
    let cwd = hook.payload["cwd"].as_str().map_or_else(|| std::env::current_dir().unwrap_or_default(), Into::into);
    let id = entry["tool_use_id"].as_str().map_or_else(text::new_id, str::to_owned);
    tools::call(&id, text_of(&entry["tool_name"]), &entry["tool_input"], &cwd, subagent(hook))
}

/// The open calls of the agent or subagent that the payload is about.
pub fn open_calls(hook: &Hook) -> Vec<OpenCall> {
    open_calls::of(hook.log(), subagent(hook).as_deref())
}
