//! A tool call, in terms that hold for every agent.

use std::path::PathBuf;

use serde_json::Value;

pub use crate::action::{Action, Effect, FileEdit};
use crate::event::{Body, NewEvent};
use crate::{picture, text};

/// The tool in the calls of `live-gate -- CMD`, which are no agent's.
pub const SCRIPT_TOOL: &str = "command";
const SUMMARY_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The agent's own id for the call, where it has one.
    pub id: String,
    /// The agent's own name for the tool.
    pub tool: String,
    /// The arguments, exactly as the agent gave them.
    pub input: Value,
    pub action: Action,
    /// The folder that the call runs in, and that its relative paths start from.
    pub cwd: PathBuf,
    pub subagent: Option<String>,
}

impl Call {
    /// One line that says what the call is about.
    pub fn summary(&self) -> String {
        let subject = match &self.action {
            Action::Command { command, .. } => marked_lines(command),
            Action::Edit { files } => files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", "),
            Action::Read { path } => path.clone(),
            Action::Search { path, pattern, .. } => format!("{pattern} in {path}"),
            Action::Fetch { url } => url.clone(),
            Action::Mcp { subject, .. } | Action::Other { subject } if subject.is_empty() => self.input.to_string(),
            Action::Mcp { subject, .. } | Action::Other { subject } => subject.clone(),
        };
        text::one_line(&subject, SUMMARY_CHARS)
    }

    /// The call's `tool_call` event. The log keeps one for each id, whoever reports it first.
    pub fn event(&self) -> NewEvent {
        let body = Body::ToolCall {
            call: self.id.clone(),
            tool: self.tool.clone(),
            summary: self.summary(),
            input: self.input.clone(),
        };
        NewEvent::new(body).once(format!("call:{}", self.id)).subagent(self.subagent.clone())
    }
}

/// A command on one line. Joined by spaces alone, two commands would read as one.
pub fn marked_lines(command: &str) -> String {
    command.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" ⏎ ")
}

/// The `tool_result` event of a call, stored once and shortened if long.
pub fn result(call: &str, ok: bool, output: &str) -> NewEvent {
    ended(call, ok, text::shorten(&picture::strip(output), text::MAX_RESULT_BYTES), false)
}

/// The `tool_result` event of a call that the agent gave up.
pub fn unfinished(call: &str, reason: &str) -> NewEvent {
    ended(call, false, format!("No result: {reason}"), true)
}

fn ended(call: &str, ok: bool, text: String, unfinished: bool) -> NewEvent {
    NewEvent::new(Body::ToolResult { call: call.to_owned(), ok, text, unfinished }).once(format!("result:{call}"))
}

/// The `file_diff` event of one file that a call changed, stored once.
pub fn file_diff(call: &str, path: &str, diff: String) -> NewEvent {
    NewEvent::new(Body::FileDiff { call: call.to_owned(), path: path.to_owned(), diff })
        .once(format!("diff:{call}:{path}"))
}

/// The unified diff of a file that is removed.
pub fn deletion_diff(path: &str, content: &str) -> String {
    let diff = text::unified_diff(path, Some(content), "");
    format!("--- {path}\n+++ /dev/null\n{}", diff.find("\n@@").map_or("", |start| &diff[start + 1..]))
}
