//! Copilot's tools, in `live`'s terms.

use std::path::Path;

use serde_json::Value;

use crate::codex::patch;
use live_model::call::{Action, Call, FileEdit};
use live_model::json::text_of;
use live_model::text::is_listed;

pub const SHELL: &str = "bash";
pub const QUESTION: &str = "ask_user";
pub const PLAN: &str = "exit_plan_mode";
/// They touch only the session's own lists, subagents and background jobs. Copilot calls some by itself, with no hook.
pub const BOOKKEEPING: &str = "report_intent think update_todo task_complete tool_search_tool read_bash list_bash \
    stop_bash task read_agent list_agents write_agent fetch_copilot_cli_documentation";

/// A person answers these in Copilot's own dialog, so they need no allow.
pub fn is_dialog(tool: &str) -> bool {
    tool == QUESTION || tool == PLAN
}

/// Whether the tripwire goes off if this tool has run with no allow.
pub fn needs_allow(tool: &str) -> bool {
    !is_dialog(tool) && !is_listed(BOOKKEEPING, tool)
}

pub fn call(tool: &str, input: &Value, cwd: &Path) -> Call {
    let action = action(tool, input, cwd).unwrap_or_else(|| {
        let named = ["url", "query", "pattern", "description", "skill", "message", "summary", "intent"];
        Action::of_other_tool(tool, named.iter().find_map(|name| input[name].as_str()).unwrap_or_default().into())
    });
    Call { id: String::new(), tool: tool.into(), input: input.clone(), action, cwd: cwd.into(), subagent: None }
}

fn action(tool: &str, input: &Value, cwd: &Path) -> Option<Action> {
    let field = |name: &str| input[name].as_str().map(str::to_owned);
    let edit = |content| Some(Action::Edit { files: vec![FileEdit { content, ..FileEdit::new(field("path")?) }] });
    // Some models get one tool in place of three.
    match if tool == "str_replace_editor" { text_of(&input["command"]) } else { tool } {
        SHELL | "powershell" => {
            Some(Action::Command { command: field("command")?, unsandboxed: input["requestSandboxBypass"] == true })
        }
        "create" => edit(field("file_text")),
        "edit" | "str_replace" | "insert" => edit(None),
        "apply_patch" => {
            let text = [input, &input["input"], &input["patch"]].into_iter().find_map(Value::as_str)?;
            Some(patch::edits(text, cwd)).filter(|files| !files.is_empty()).map(|files| Action::Edit { files })
        }
        "view" => Some(Action::Read { path: field("path")? }),
        "glob" => Action::of_glob(only_path(input)?, text_of(&input["pattern"])),
        "grep" | "rg" => {
            let path = only_path(input)?.to_owned();
            let prints_files = input["output_mode"] == "content" && !cwd.join(&path).is_file();
            Some(Action::Search {
                path,
                pattern: field("pattern")?,
                prints_files,
                globs: Vec::new(),
                skips_ignored: false,
            })
        }
        "web_fetch" => Some(Action::Fetch { url: field("url")? }),
        _ => None,
    }
}

/// Where a search looks, unless that is several places. Copilot's tools have no `path`, and may ignore one.
fn only_path(input: &Value) -> Option<&str> {
    match &input["paths"] {
        _ if !input["path"].is_null() => None,
        Value::Null => Some("."),
        Value::Array(paths) if paths.len() == 1 => paths[0].as_str(),
        path => path.as_str(),
    }
}

/// Adds the diff that an edit would make.
pub fn with_preview(mut call: Call) -> Call {
    if let (Some(old), Action::Edit { files }) = (call.input["old_str"].as_str(), &mut call.action) {
        let new = text_of(&call.input["new_str"]);
        for file in files {
            file.diff = Some(live_os::preview::replacement_diff(&call.cwd, &file.path, old, new, false));
        }
    }
    call
}
