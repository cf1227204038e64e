//! Qwen Code: its hook payloads, and its transcript.

pub mod record;
pub mod tools;
pub mod transcript;

use anyhow::Result;

use crate::steps::Format;
use crate::{Capture, Hook, Moment, Recording};
use live_os::env;

pub const NAME: &str = "qwen";
pub static FORMAT: Format = Format { call: tools::call, read_line: transcript::read_line };
/// Qwen sets this for the commands that it runs, and not for its hooks.
pub const IN_SHELL: &str = "QWEN_CODE";
/// A note that this run's hooks have been called.
pub const STARTED: &str = "run:qwen.started";
/// The note with the time at which the running turn began.
pub const TURN: &str = "run:qwen.turn";
/// A note that has the turn end before the model's next step.
pub const STOP: &str = "run:qwen.stop";

pub struct Qwen;

impl Capture for Qwen {
    fn names(&self) -> &'static [&'static str] {
        &[NAME]
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        Ok(record::record(hook))
    }

    fn moment(&self, hook: &Hook) -> Option<Moment> {
        match hook.text("hook_event_name") {
            "PreToolUse" => Some(Moment::CallBegins),
            "Stop" if !is_nested(hook) => Some(Moment::TurnEnds),
            _ => None,
        }
    }
}

fn is_launched(hook: &Hook) -> bool {
    env::session().is_some_and(|launched| launched == hook.session)
}

/// Whether the session's Qwen ran this one as a command. It inherits our hooks, but its turns are not the session's.
fn is_nested(hook: &Hook) -> bool {
    is_launched(hook) && env::text(IN_SHELL).is_some()
}
