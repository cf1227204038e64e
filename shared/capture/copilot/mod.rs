//! GitHub Copilot CLI: its transcript has the whole record, and its hooks carry messages and wait for checkpoints.

mod assets;
pub mod tools;
pub mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::steps::Format;
use crate::{Capture, Hook, Moment, Recording};
use live_os::env;
use live_store::Change;

pub const NAME: &str = "copilot";
pub static FORMAT: Format = Format { call: tools::call, read_line: transcript::read_line };
/// Moves Copilot's folder.
pub const HOME: &str = "COPILOT_HOME";
/// A note that this run's hooks have been called.
pub const STARTED: &str = "run:copilot.started";
/// A note that our extension is connected to the keeper, and takes the messages.
pub const LINKED: &str = "run:copilot.linked";

pub struct Copilot;

impl Capture for Copilot {
    /// Whether Copilot has started this hook. It also runs those that a repository has for Claude Code.
    fn runs_foreign_hook(&self) -> bool {
        env::text("COPILOT_PROJECT_DIR").is_some()
    }

    fn names(&self) -> &'static [&'static str] {
        &[NAME]
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        let (mut steps, mut reply) = (FORMAT.begin(hook), None);
        let carries_messages = !steps.is_headless && hook.note(LINKED).is_none();
        let context =
            |texts: Vec<String>| (!texts.is_empty()).then(|| json!({"additionalContext": texts.join("\n\n")}));
        match event(hook) {
            _ if !is_mains(hook) => {}
            "userPromptSubmitted" => {
                let id = hook.text("sessionId");
                let path = transcript::path(&folder(None)?, id);
                if !steps.is_headless {
                    steps.enter_conversation(hook, id, &path);
                    let notes = hook.take_next_turn_notes(&mut steps.changes);
                    reply = context(hook.take_briefing().into_iter().chain(notes).collect());
                    // The keeper reads the transcript for as long as a turn runs.
                    steps.changes.push(Change::Working(true));
                }
                steps.follow(&path);
                // The gate is in the same file as this hook.
                steps.changes.extend([Change::GateWorks, Change::note(STARTED, "")]);
            }
            "postToolUse" if carries_messages => reply = context(hook.take_messages(&mut steps.changes)),
            "agentStop" if carries_messages => {
                // The turn's end comes first, or it would close the turn that the messages start.
                FORMAT.await_line(hook.log(), transcript::FLUSH_TIMEOUT, || !hook.log().is_in_turn());
                reply = steps.carry_messages(hook).map(|text| json!({"decision": "block", "reason": text}));
            }
            _ => {}
        }
        Ok(Recording { changes: steps.changes, stdout: reply.map(|reply| reply.to_string()).unwrap_or_default() })
    }

    fn moment(&self, hook: &Hook) -> Option<Moment> {
        match event(hook) {
            "preToolUse" => Some(Moment::CallBegins),
            "agentStop" if is_mains(hook) => Some(Moment::TurnEnds),
            _ => None,
        }
    }

    fn warning(&self, _text: &str) -> Option<String> {
        None
    }
}

/// Payloads do not name their event, so each hook's command ends in it.
pub fn event<'a>(hook: &Hook<'a>) -> &'a str {
    hook.args.last().map_or("", String::as_str)
}

fn is_mains(hook: &Hook) -> bool {
    hook.payload["agentId"].is_null()
}

/// Copilot's own folder. `account` overrides the value of [`HOME`].
pub fn folder(account: Option<&Path>) -> Result<PathBuf> {
    let moved = account.map(PathBuf::from).or(env::text(HOME).map(Into::into));
    moved.map_or_else(|| env::user_home().map(|home| home.join(".copilot")), Ok)
}
