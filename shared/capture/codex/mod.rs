//! Codex CLI: its rollout files, and the hook payloads that name them.

pub mod author;
pub mod calls;
pub mod conversations;
pub mod follow;
mod legacy;
pub mod patch;
mod progress;
pub mod record;
pub mod rollout;
pub mod tools;

use anyhow::Result;

use crate::{Capture, Hook, Moment, Recording};

pub const NAME: &str = "codex";
/// Tells `live-hook` to pass messages on, since nothing else will.
pub const MESSAGES: &str = "--messages";
/// Tells `live-gate` that the MCP server named [`CHANNEL_SERVER`] is ours.
pub const CHANNEL: &str = "--channel";
pub const CHANNEL_SERVER: &str = "liveshortly";

pub struct Codex;

impl Capture for Codex {
    fn names(&self) -> &'static [&'static str] {
        &[NAME]
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        record::record(hook)
    }

    fn moment(&self, hook: &Hook) -> Option<Moment> {
        match hook.text("hook_event_name") {
            "PreToolUse" => Some(Moment::CallBegins),
            "Stop" if hook.payload["agent_id"].is_null() => Some(Moment::TurnEnds),
            _ => None,
        }
    }
}
