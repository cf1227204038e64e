//! Claude Code: its hook payloads, and its transcript.

pub mod controls;
pub mod conversations;
pub mod delivery;
pub mod messages;
mod notebook;
pub mod notes;
pub mod payload;
pub mod record;
pub mod replies;
pub mod stopping;
pub mod subagents;
pub mod tasks;
pub mod tools;
pub mod transcript;

use std::path::PathBuf;

use anyhow::Result;

use crate::{Capture, Hook, Moment, Recording};
use live_os::env;

pub const NAME: &str = "claude";

pub struct Claude;

impl Capture for Claude {
    fn names(&self) -> &'static [&'static str] {
        &[NAME]
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        record::record(hook)
    }

    fn moment(&self, hook: &Hook) -> Option<Moment> {
        match hook.text("hook_event_name") {
            "PreToolUse" => Some(Moment::CallBegins),
            "Stop" | "StopFailure" if payload::subagent(hook).is_none() => Some(Moment::TurnEnds),
            _ => None,
        }
    }

    fn agent_pid(&self) -> Option<i32> {
        claude_pid()
    }
}

/// Claude's process, as it tells its hooks.
fn claude_pid() -> Option<i32> {
    env::text("CLAUDE_PID")?.parse().ok()
}

/// The folder of the user's settings, transcripts and running sessions.
pub fn config_dir() -> Result<PathBuf> {
    env::text("CLAUDE_CONFIG_DIR").map_or_else(|| Ok(env::user_home()?.join(".claude")), |dir| Ok(dir.into()))
}
