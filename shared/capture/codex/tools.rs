//! Codex's tools, in the terms that hold for every agent.

use std::path::Path;

use serde_json::Value;

use super::patch;
use live_model::call::{Action, Call};
use live_model::event::Question;
use live_model::json::{self, items_of, text_of};
use live_model::picture;

pub const SHELL: &str = "Bash";
pub const PATCH: &str = "apply_patch";
pub const TYPING: &str = "write_stdin";
pub const QUESTION: &str = "request_user_input";

/// The call in a hook's payload. `PermissionRequest` gives it no id.
pub fn of_payload(payload: &Value) -> Call {
    let [id, tool, cwd] = ["tool_use_id", "tool_name", "cwd"].map(|field| text_of(&payload[field]));
    let subagent = payload["agent_id"].as_str().map(Into::into);
    Call { subagent, ..call(id, tool, payload["tool_input"].clone(), Path::new(cwd)) }
}

pub fn call(id: &str, tool: &str, input: Value, cwd: &Path) -> Call {
    let action = match (tool, input["command"].as_str(), input["path"].as_str()) {
        (SHELL, Some(command), _) => Action::Command { command: command.into(), unsandboxed: false },
        (PATCH, Some(text), _) => Action::Edit { files: patch::edits(text, cwd) },
        ("view_image", _, Some(path)) => Action::Read { path: path.into() },
        // Codex asks about this only for a process that runs outside its sandbox.
        (TYPING, ..) => Action::Command { command: text_of(&input["chars"]).into(), unsandboxed: true },
        _ => {
            let telling = ["/url", "/query", "/questions/0/question", "/task_name"];
            let subject = telling.iter().find_map(|pointer| input.pointer(pointer)?.as_str());
            Action::of_other_tool(tool, subject.unwrap_or_default().into())
        }
    };
    Call { id: id.into(), tool: tool.into(), input, action, cwd: cwd.into(), subagent: None }
}

/// The name of the tool in an MCP call's item.
pub fn mcp_name(item: &Value) -> String {
    format!("mcp__{}__{}", text_of(&item["server"]), text_of(&item["tool"]))
}

/// The command that the model wrote, without the shell that Codex runs it in.
pub fn script(argv: &[&str]) -> String {
    match argv {
        [shell, "-c" | "-lc", script] if shell.ends_with("sh") => (*script).into(),
        _ => shlex::try_join(argv.iter().copied()).unwrap_or_else(|_| argv.join(" ")),
    }
}

/// A command's output as a result's text.
pub fn with_exit_code(code: Option<i64>, output: &str) -> String {
    code.filter(|code| *code != 0).map_or(output.into(), |code| format!("Exit code {code}\n{output}"))
}

pub fn questions(input: &Value) -> Vec<Question> {
    items_of(&input["questions"]).iter().map(Question::read).collect()
}

/// A result as text: a string, a list of blocks, or an MCP result.
pub fn output(result: &Value) -> String {
    let blocks = result.get("content").unwrap_or(result);
    let is_block = |block: &Value| block["type"].is_string();
    match result {
        Value::String(text) => text.clone(),
        _ if blocks.as_array().is_some_and(|blocks| blocks.iter().all(is_block)) => text_blocks(blocks),
        _ => result.to_string(),
    }
}

/// The text of an MCP call's item. Codex replaces a long result by one block with its JSON, cut in the middle.
pub fn mcp_output(item: &Value) -> String {
    let text = text_blocks(&item["result"]["content"]);
    let whole = text.starts_with(r#"{"content":["#).then(|| json::parse(text.as_bytes()).ok()).flatten();
    whole.as_ref().map_or(text, output) + text_of(&item["error"]["message"])
}

/// The text blocks of a message or of an MCP result.
pub fn text_blocks(content: &Value) -> String {
    let block = |block: &Value| match block.as_str().or(block["text"].as_str()) {
        Some(text) => text.to_owned(),
        None if text_of(&block["type"]).ends_with("image") => picture::MARK.into(),
        None => format!("[{}]", text_of(&block["type"])),
    };
    items_of(content).iter().map(block).collect::<Vec<_>>().join("\n\n")
}
