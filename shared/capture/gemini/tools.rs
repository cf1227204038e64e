//! Gemini's tools: which are gated, and what their calls do.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use live_model::call::{Action, Call, FileEdit};
use live_model::event::{Choice, NewEvent, Question};
use live_model::json::items_of;
use live_model::{picture, subagent};
use live_store::Change;

pub const SHELL: &str = "run_shell_command";
pub const MCP_PREFIX: &str = "mcp_";
pub const INVOKE_AGENT: &str = "invoke_agent";
/// Stands for a subagent that cannot be told from the others that run.
pub const SOME_SUBAGENT: &str = "subagent";
pub const ASK_USER: &str = "ask_user";
pub const ENTER_PLAN: &str = "enter_plan_mode";
pub const EXIT_PLAN: &str = "exit_plan_mode";

/// Tools that change nothing outside Gemini's own notes. Every other tool is gated.
pub const READ_ONLY: &[&str] = &[
    "read_file",
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "search_file_content",
    "google_web_search",
    "get_internal_docs",
    "write_todos",
    "update_topic",
    "complete_task",
    "tracker_create_task",
    "tracker_update_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_add_dependency",
    "tracker_visualize",
];

/// Tools that ignore a stamp in their input. An MCP server would receive it, so those calls get none.
pub const STAMPED: &[&str] = &[SHELL, "write_file", "replace", "web_fetch"];

/// A question or a plan has a dialog of its own, where it is answered.
pub fn is_gated(tool: &str) -> bool {
    !READ_ONLY.contains(&tool) && ![ASK_USER, EXIT_PLAN].contains(&tool)
}

/// The address in a prompt of `web_fetch`, which may name several.
fn only_url(prompt: &str) -> Option<String> {
    let url = prompt.split_whitespace().find(|word| word.contains("://"));
    url.filter(|_| prompt.matches("://").count() == 1).map(Into::into)
}

/// A call between its `BeforeTool` and its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolUse {
    pub id: String,
    pub tool: String,
    pub input: Value,
    pub cwd: PathBuf,
    /// Gemini does not say who makes a call. It is a subagent if the main transcript lacks the call, and that goes
    /// by the id of the call that invoked it.
    pub subagent: Option<String>,
}

impl ToolUse {
    pub fn text(&self, field: &str) -> &str {
        self.input[field].as_str().unwrap_or_default()
    }

    pub fn is_gated(&self) -> bool {
        is_gated(&self.tool)
    }

    pub fn call(&self) -> Call {
        let first = |fields: &[&str]| fields.iter().map(|field| self.text(field)).find(|text| !text.is_empty());
        let edit = |diff, content| Action::Edit {
            files: vec![FileEdit { diff, content, ..FileEdit::new(self.text("file_path")) }],
        };
        let mut cwd = self.cwd.clone();
        let action = match self.tool.as_str() {
            SHELL if self.input["command"].is_string() => {
                cwd.extend(first(&["dir_path"]));
                let unsandboxed = !self.input["additional_permissions"].is_null();
                Action::Command { command: self.text("command").into(), unsandboxed }
            }
            "write_file" => edit(None, Some(self.text("content").into())),
            "replace" => {
                let path = self.text("file_path");
                let (old, new) = (self.text("old_string"), self.text("new_string"));
                edit(
                    Some(live_os::preview::replacement_diff(
                        &cwd,
                        path,
                        old,
                        new,
                        self.input["allow_multiple"] == true,
                    )),
                    None,
                )
            }
            "read_file" | "list_directory" => {
                Action::Read { path: first(&["file_path", "dir_path"]).unwrap_or(".").into() }
            }
            ASK_USER => Action::Other { subject: self.questions().pop().map(|last| last.question).unwrap_or_default() },
            "glob" => Action::of_glob(first(&["dir_path", "path"]).unwrap_or("."), self.text("pattern"))
                .unwrap_or_else(|| Action::Other { subject: self.text("pattern").into() }),
            "grep_search" | "search_file_content" => {
                let path = first(&["dir_path", "path"]).unwrap_or(".");
                let prints_files = !cwd.join(path).is_file();
                Action::Search {
                    path: path.into(),
                    pattern: self.text("pattern").into(),
                    prints_files,
                    globs: Vec::new(),
                    skips_ignored: false,
                }
            }
            "web_fetch" if let Some(url) = first(&["url", "prompt"]).and_then(only_url) => Action::Fetch { url },
            // Gemini too takes the first underscore for the end of the server's name.
            name if let Some((server, tool)) = name.strip_prefix(MCP_PREFIX).and_then(|rest| rest.split_once('_')) => {
                Action::Mcp { server: server.into(), tool: tool.into(), subject: String::new() }
            }
            _ => {
                let subject = first(&["pattern", "query", "url", "prompt", "plan_filename", "title", "name"]);
                Action::Other { subject: subject.unwrap_or_default().into() }
            }
        };
        let subagent = self.subagent.clone();
        Call { id: self.id.clone(), tool: self.tool.clone(), input: self.input.clone(), action, cwd, subagent }
    }

    /// The start of the subagent that this call invokes.
    pub fn subagent_start(&self) -> NewEvent {
        let start = subagent::start(&self.id, Some(&self.id), self.text("agent_name"), self.text("prompt"));
        start.once(format!("subagent:{}", self.id))
    }

    /// The input with a mark that changes nothing, and that the policy allows.
    pub fn stamped(&self, stamp: &str) -> Option<Value> {
        let mut input = self.input.as_object().filter(|_| STAMPED.contains(&self.tool.as_str()))?.clone();
        if self.tool == SHELL {
            // Gemini checks each part of a compound command by itself, and with `dir_path` alone.
            let detour = Path::new(self.text("dir_path")).join(stamp).join("..");
            input.insert("dir_path".into(), detour.to_string_lossy().into());
        } else {
            input.insert("live".into(), stamp.into());
        }
        Some(input.into())
    }

    pub fn questions(&self) -> Vec<Question> {
        let question = |asked: &Value| {
            let mut question = Question { multiple: asked["multiSelect"] == true, ..Question::read(asked) };
            if asked["type"] == "yesno" {
                question.options =
                    ["Yes", "No"].map(|label| Choice { label: label.into(), description: "".into() }).into();
            }
            question
        };
        items_of(&self.input["questions"]).iter().map(question).collect()
    }
}

/// The text of a tool's result or of a message: a string, a part or a list of parts.
pub fn content_text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(content_text).collect(),
        part if part["thought"] == true => String::new(),
        part if !picture::find(part).is_empty() => picture::MARK.into(),
        part => part["text"].as_str().unwrap_or_default().into(),
    }
}

/// Whether a tool succeeded, and its output without Gemini's framing.
pub fn outcome(tool: &str, output: &str) -> (bool, String) {
    let output = output.strip_prefix("<untrusted_context>\n").unwrap_or(output);
    let output = output.rsplit_once("\n</untrusted_context>").map_or(output, |(inside, _)| inside);
    if tool != SHELL {
        return (true, output.into());
    }
    let output = output.rsplit_once("\nProcess Group PGID: ").map_or(output, |(before, _)| before);
    let mut last_lines = output.lines().rev().take(3);
    let failed = last_lines.any(|line| line.starts_with("Exit Code: ") || line.starts_with("Signal: "));
    let output = output.strip_prefix("Output: ").unwrap_or(output);
    (!failed, output.strip_prefix("(empty)").map_or(output, str::trim_start).into())
}

/// The task list that a call of the main agent sets, if it succeeds.
pub fn tasks(tool: &str, input: &Value) -> Option<Change> {
    Change::tasks(&input["todos"], "description").filter(|_| tool == "write_todos")
}
