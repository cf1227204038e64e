//! Gemini CLI: its hook payloads, and its transcript.

pub mod conversations;
pub mod record;
pub mod tools;
pub mod transcript;
pub mod turn;

use anyhow::Result;

use crate::{Capture, Hook, Moment, Recording};

pub const NAME: &str = "gemini";
/// Without this variable our extension does nothing.
pub const SESSION: &str = "GEMINI_CLI_LIVE_SESSION";
/// Set when `BeforeTool` is the gate. It holds the mark that allowed calls get.
pub const STAMP: &str = "GEMINI_CLI_LIVE_STAMP";
/// Gemini sets this for the commands that it runs.
pub const IN_SHELL: &str = "GEMINI_CLI_IN_SHELL";
/// The note with the time of this run's first hook. Until then Gemini queues what is typed, and runs no command.
pub const STARTED: &str = "run:gemini.started";

pub struct Gemini;

impl Capture for Gemini {
    fn names(&self) -> &'static [&'static str] {
        &[NAME]
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        record::record(hook)
    }

    fn moment(&self, hook: &Hook) -> Option<Moment> {
        match hook.text("hook_event_name") {
            "BeforeTool" => Some(Moment::CallBegins),
            // A Gemini that the session's own runs as a command ends its turns in the middle of that call.
            "AfterAgent" if live_os::env::text(IN_SHELL).is_none() => Some(Moment::TurnEnds),
            _ => None,
        }
    }
}
