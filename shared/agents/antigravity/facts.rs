//! What the gate must know about Antigravity's tools beyond their actions.

use live_model::call::Call;
use live_model::text::is_listed;
use live_session::gate::Facts;

/// A subagent's calls meet the same hook. `manage_task` is left out, since it can type into a running command.
const BOOKKEEPING: &str = "invoke_subagent ask_question task_boundary command_status list_permissions";

pub fn of(call: &Call) -> Facts {
    let known_as = match call.tool.as_str() {
        "invoke_subagent" => Some(("Agent", "")),
        "search_web" => Some(("WebSearch", "")),
        _ => None,
    };
    Facts { bookkeeping: is_listed(BOOKKEEPING, &call.tool), known_as, ..Facts::default() }
}
