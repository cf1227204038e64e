//! Commands in a rollout of Codex's `legacy` history mode, which has them only as the model sees them.

use std::path::Path;

use serde_json::{Value, json};

use super::tools;
use live_model::call;
use live_model::event::NewEvent;
use live_model::json::{self, text_of};

/// The start or the result of a command, if this `response_item` is one.
pub fn command(item: &Value) -> Option<NewEvent> {
    let id = text_of(&item["call_id"]);
    if item["type"] == "function_call_output" {
        let (header, output) = item["output"].as_str()?.strip_prefix("Chunk ID: ")?.split_once("\nOutput:\n")?;
        let code = header.lines().find_map(|line| line.strip_prefix("Process exited with code ")?.parse().ok());
        return Some(call::result(id, code.unwrap_or(0) == 0, &tools::with_exit_code(code, output)));
    }
    let arguments = json::parse(item["arguments"].as_str()?.as_bytes()).ok()?;
    let (tool, input) = match text_of(&item["name"]) {
        "exec_command" => (tools::SHELL, json!({"command": arguments["cmd"]})),
        tools::TYPING => (tools::TYPING, arguments),
        _ => return None,
    };
    Some(tools::call(id, tool, input, Path::new("")).event())
}
