//! Antigravity (`agy`): its hook payloads, and its transcript.

pub mod conversations;
pub mod project;
pub mod record;
pub mod tools;
pub mod transcript;
pub mod turn;

use anyhow::Result;

use crate::{Capture, Hook, Moment, Recording};

pub const NAME: &str = "agy";
/// Its settings, relative to the user's home.
pub const CONFIG_DIR: &str = ".gemini/config";
/// Marks the hooks of a stream-json session. They record nothing, because the stream has the events.
pub const GUARD_FLAG: &str = "--guard";

pub struct Antigravity;

impl Capture for Antigravity {
    fn names(&self) -> &'static [&'static str] {
        &[NAME, "antigravity"]
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        record::record(hook)
    }

    fn warning(&self, _text: &str) -> Option<String> {
        None
    }

    fn moment(&self, hook: &Hook) -> Option<Moment> {
        let is_main = || hook.note(live_store::CONVERSATION).as_deref() == Some(hook.text("conversationId"));
        match record::event(hook) {
            "PreToolUse" => Some(Moment::CallBegins),
            "Stop" if is_main() => Some(Moment::TurnEnds),
            _ => None,
        }
    }
}
