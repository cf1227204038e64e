//! Orders to the app server. It answers before it acts, so each waits until its effect shows.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::protocol;
use crate::interrupt::{TIMEOUT, wait_until};
use live_model::json::items_of;

/// Ends the turn of every thread, and the commands of subagents. Codex's own interrupt leaves subagents running.
pub fn stop_threads(mut call: impl FnMut(&str, Value) -> Result<Value>) -> Result<()> {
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
            if protocol::is_subagent(&read["thread"])
                && !items_of(&call("thread/backgroundTerminals/list", named.clone())?["data"]).is_empty()
            {
                stopped = false;
                call("thread/backgroundTerminals/clean", named)?;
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
