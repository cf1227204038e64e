//! A tool call, in terms that hold for every agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::{Body, NewEvent};
use crate::text;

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

/// What a call does. Rules, risk labels and views read this, never an agent's own tool names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Action {
    Command {
        command: String,
        /// The agent asks to run it outside its own sandbox.
        unsandboxed: bool,
    },
    Edit {
        files: Vec<FileEdit>,
    },
    /// Reads a file, or lists a folder.
    Read {
        path: String,
    },
    /// Looks for file names or text in a file or folder.
    Search {
        path: String,
        pattern: String,
        /// It prints lines of any file in a folder, and so perhaps credentials.
        prints_files: bool,
    },
    Fetch {
        url: String,
    },
    /// A tool of an MCP server.
    Mcp {
        server: String,
        tool: String,
        /// As for `Other`.
        subject: String,
    },
    Other {
        /// The most telling part of the input, such as a URL. May be empty.
        subject: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// A unified diff of the change, when part of the file changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The whole new content, when the file is written anew.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Absent for a change in place. An agent sets only `Delete`; [`Call::shown_action`] finds the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// On the target of a move, its source. The source has an entry of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The size of a file that is overwritten or deleted, if it is binary or too large for a diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_bytes: Option<u64>,
}

/// What an edit does to a file as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Create,
    Overwrite,
    Delete,
}

impl FileEdit {
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

impl Action {
    /// The action of a tool that the agent's module does not know. Most agents name MCP tools `mcp__SERVER__TOOL`.
    pub fn of_other_tool(name: &str, subject: String) -> Self {
        match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
            Some((server, tool)) => Self::Mcp { server: server.into(), tool: tool.into(), subject },
            None => Self::Other { subject },
        }
    }

    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Search { .. })
    }

    /// The path of a call that shows nothing but that one file, or the names in that folder.
    pub fn read_path(&self) -> Option<&str> {
        match self {
            Self::Read { path } | Self::Search { path, prints_files: false, .. } => Some(path),
            _ => None,
        }
    }

    /// Whether rules know the call only by its tool and input.
    pub fn is_opaque(&self) -> bool {
        !self.can_write() && self.read_path().is_none()
    }

    /// Whether it is a command or an edit. Another tool may write too, but its action does not show that.
    pub fn can_write(&self) -> bool {
        matches!(self, Self::Command { .. } | Self::Edit { .. })
    }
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
    let text = text::shorten(output, text::MAX_RESULT_BYTES);
    NewEvent::new(Body::ToolResult { call: call.to_owned(), ok, text }).once(format!("result:{call}"))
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
