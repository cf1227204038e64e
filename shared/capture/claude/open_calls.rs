//! The calls that have begun and have no result yet. `PermissionRequest` names no call, and
//! `Interrupt` reports no results, so both look here.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tools;
use crate::Hook;
use live_model::call::Call;
use live_model::json::text_of;
use live_model::{clock, text};
use live_store::Change;

pub const PREFIX: &str = "claude.call:";

#[derive(Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    pub tool: String,
    pub input_digest: String,
    pub subagent: Option<String>,
    at: clock::Millis,
}

pub fn subagent(hook: &Hook) -> Option<String> {
    hook.payload["agent_id"].as_str().map(str::to_owned)
}

/// The call that a payload, or an entry of a batch, describes.
pub fn described(hook: &Hook, entry: &Value) -> Call {
    let cwd = hook.payload["cwd"].as_str().map_or_else(|| std::env::current_dir().unwrap_or_default(), Into::into);
    let id = entry["tool_use_id"].as_str().map_or_else(text::new_id, str::to_owned);
    tools::call(&id, text_of(&entry["tool_name"]), &entry["tool_input"], &cwd, subagent(hook))
}

pub fn open(call: &Call) -> Change {
    let open = OpenCall {
        id: call.id.clone(),
        tool: call.tool.clone(),
        input_digest: text::digest(call.input.to_string()),
        subagent: call.subagent.clone(),
        at: clock::now(),
    };
    Change::json_note(format!("{PREFIX}{}", call.id), &open)
}

pub fn close(id: &str) -> Change {
    Change::forget(format!("{PREFIX}{id}"))
}

/// The open calls of the main agent or of one subagent, oldest first.
pub fn of(notes: Vec<(String, String)>, subagent: Option<&str>) -> Vec<OpenCall> {
    let all = notes.into_iter().filter_map(|(_, value)| serde_json::from_str::<OpenCall>(&value).ok());
    let mut calls: Vec<_> = all.filter(|call| call.subagent.as_deref() == subagent).collect();
    calls.sort_by_key(|call| call.at);
    calls
}

pub fn of_hook(hook: &Hook) -> Vec<OpenCall> {
    of(hook.notes(PREFIX), subagent(hook).as_deref())
}

/// The call that text arriving now must have preceded.
pub fn first(store: &live_store::Store, session: &str, subagent: Option<&str>) -> Option<String> {
    of(store.notes(session, PREFIX).ok()?, subagent).into_iter().next().map(|call| call.id)
}
