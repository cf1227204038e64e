//! Qwen's tools, in `live`'s terms.

use std::path::Path;

use serde_json::Value;

use crate::claude;
use live_model::call::{Action, Call};
use live_model::json::text_of;
use live_store::Change;

pub const SHELL: &str = "run_shell_command";
pub const AGENT: &str = "agent";
pub const QUESTION: &str = "ask_user_question";
pub const PLAN: &str = "exit_plan_mode";

/// The task list that a call sets, if it succeeds.
pub fn tasks(call: &Call) -> Option<Change> {
    Change::tasks(&call.input["todos"], "content").filter(|_| call.tool == "todo_write" && call.subagent.is_none())
}

/// A person answers these in Qwen's own dialog, so they need no allow.
pub fn is_dialog(tool: &str) -> bool {
    tool == QUESTION || tool == PLAN
}

/// The tool of Claude Code that takes the same input.
fn claudes_name(tool: &str) -> &str {
    match tool {
        SHELL | "monitor" => "Bash",
        "write_file" => "Write",
        "edit" => "Edit",
        "notebook_edit" => "NotebookEdit",
        "read_file" | "zoom_image" | "display_image" => "Read",
        "glob" => "Glob",
        "list_directory" => "LS",
        "web_fetch" => "WebFetch",
        other => other,
    }
}

pub fn call(tool: &str, input: &Value, cwd: &Path) -> Call {
    // The model reaches a deferred tool through this one. Hooks get the call that is inside.
    if let ("tool_call", Some(name)) = (tool, input["name"].as_str()) {
        return call(name, &input["arguments"], cwd);
    }
    let mut call = Call { tool: tool.into(), ..claude::tools::call("", claudes_name(tool), input, cwd, None) };
    if let Action::Command { .. } = call.action {
        call.cwd.extend(input["directory"].as_str().filter(|folder| !folder.is_empty()));
    } else if tool == "grep_search" {
        let path = input["path"].as_str().unwrap_or(".").to_owned();
        let (pattern, prints_files) = (text_of(&input["pattern"]).into(), !cwd.join(&path).is_file());
        call.action = Action::Search { path, pattern, prints_files, globs: Vec::new(), skips_ignored: false };
    }
    call
}

/// Adds the diff that an edit would make.
pub fn with_preview(call: Call) -> Call {
    let (tool, alike) = (call.tool.clone(), claudes_name(&call.tool).into());
    Call { tool, ..claude::tools::with_preview(Call { tool: alike, ..call }) }
}

/// A result without the lines that Qwen puts around a command's output, but for an exit code other than 0.
pub fn output(tool: &str, text: &str) -> String {
    let framed = || {
        let (_, rest) = text.split_once("\nDirectory: ").filter(|_| tool == SHELL)?;
        let (output, ending) = rest.split_once("\nOutput: ")?.1.rsplit_once("\nError: ")?;
        let output = if output == "(empty)" { "" } else { output };
        let code = ending.lines().find(|line| line.starts_with("Exit Code: ") && *line != "Exit Code: 0");
        Some(format!("{output}\n{}", code.unwrap_or_default()).trim_matches('\n').to_owned())
    };
    framed().unwrap_or_else(|| text.into())
}

/// The answers in the result of a question, which has a line `**HEADER**: ANSWER` for each.
pub fn answers(input: &Value, output: &str) -> Vec<String> {
    let answer = |header: &str| output.lines().find_map(|line| line.strip_prefix(&format!("**{header}**: ")));
    claude::tools::questions(input).iter().map(|asked| answer(&asked.header).unwrap_or_default().into()).collect()
}
