//! Claude's task list, from the calls that change it.

use serde_json::Value;

use live_model::call::Call;
use live_model::task::TaskEdit;
use live_store::Change;

/// The change that a call has made, given its successful `response`.
pub fn change(call: &Call, response: &Value) -> Option<Change> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let edit = |id: &Value| {
        let (id, status) = (text(id)?, text(&call.input["status"]));
        Some(Change::Task(TaskEdit { id, text: text(&call.input["subject"]), status }))
    };
    match call.tool.as_str() {
        // Subagents share the list of the next two tools, but each has its own for this one.
        "TodoWrite" if call.subagent.is_none() => Change::tasks(&call.input["todos"], "content"),
        "TaskCreate" => edit(&response["task"]["id"]),
        "TaskUpdate" if response["success"] != false => edit(&call.input["taskId"]),
        _ => None,
    }
}
