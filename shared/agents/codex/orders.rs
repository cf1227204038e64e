//! Orders to the app server. It answers before it acts, so each waits until its effect shows.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::protocol;
use crate::headless::RpcError;
use crate::interrupt::{TIMEOUT, wait_until};
use live_model::event::Body;
use live_model::json::{items_of, text_of};
use live_store::{Page, Store};

/// How far back the end of the last turn, and the calls before it, are looked for.
const RECENT_EVENTS: usize = 1000;

/// The ids of the main agent's calls in turns that have ended. An interrupt spares their commands, such as a
/// development server. Call this before interrupting.
pub fn calls_of_earlier_turns(store: &Store, session: &str) -> Result<HashSet<String>> {
    let of_main_agent = |kind, seq| -> Result<_> {
        let events = store.events_of_kind(session, Page::Before { seq, count: RECENT_EVENTS }, Some(kind))?;
        Ok(events.into_iter().filter(|event| event.content.subagent.is_none()))
    };
    let Some(last_end) = of_main_agent("turn_end", i64::MAX)?.map(|event| event.seq).max() else {
        return Ok(HashSet::new());
    };
    let ids = of_main_agent("tool_call", last_end)?.filter_map(|event| match event.content.body {
        Body::ToolCall { call, .. } => Some(call),
        _ => None,
    });
    Ok(ids.collect())
}

/// Ends the turn of every thread, and every command but those of the `spared` calls.
/// Codex's own interrupt leaves both subagents and commands running.
pub fn stop_threads(mut call: impl FnMut(&str, Value) -> Result<Value>, spared: &HashSet<String>) -> Result<()> {
    until("stop", || {
        let mut stopped = true;
        for id in items_of(&call("thread/loaded/list", json!({}))?["data"]) {
            let named = json!({"threadId": id});
            // A short-lived thread can be gone by now.
            let Ok(read) = call("thread/read", named.clone()) else { continue };
            if read["thread"]["status"]["type"] == "active" {
                stopped = false;
                protocol::interrupt(&mut call, id, "")?;
            }
            let commands = match call("thread/backgroundTerminals/list", named) {
                // The thread has just gone, or this Codex cannot list commands.
                Err(error) if error.is::<RpcError>() && !protocol::is_subagent(&read["thread"]) => continue,
                listed => listed?,
            };
            for command in items_of(&commands["data"]).iter().filter(|it| !spared.contains(text_of(&it["itemId"]))) {
                stopped = false;
                call(
                    "thread/backgroundTerminals/terminate",
                    json!({"threadId": id, "processId": command["processId"]}),
                )?;
            }
        }
        Ok(stopped)
    })
}

pub fn switch_model(mut call: impl FnMut(&str, Value) -> Result<Value>, thread: &str, name: &str) -> Result<()> {
    call("thread/settings/update", json!({"threadId": thread, "model": name}))?;
    until("switch model", || Ok(call("thread/read", json!({"threadId": thread}))?["thread"]["model"] == name))
}

fn until(what: &str, done: impl FnMut() -> Result<bool>) -> Result<()> {
    ensure!(wait_until(TIMEOUT, done)?, "Codex did not {what} within {} s", TIMEOUT.as_secs());
    Ok(())
}
