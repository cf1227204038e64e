//! What the gate must know about Gemini's tools beyond their actions.

use std::path::{Path, PathBuf};

use live_capture::gemini::tools;
use live_model::call::{Action, Call};
use live_model::json::text_of;
use live_model::text::is_listed;
use live_os::paths::resolve;
use live_session::gate::Facts;

const BOOKKEEPING: &str = "enter_plan_mode list_background_processes read_background_output";
/// The built-in subagents, which run here and meet the same hooks. Any other may be remote.
const LOCAL_AGENTS: &str = "codebase_investigator generalist cli_help";

/// `user_dir` gives Gemini's own folder.
pub fn of(call: &Call, user_dir: impl FnOnce() -> Option<PathBuf>) -> Facts {
    let agent = if call.tool == "invoke_agent" { text_of(&call.input["agent_name"]) } else { &call.tool };
    let is_plan = matches!(call.action, Action::Edit { .. }) && user_dir().is_some_and(|own| writes_plan(&own, call));
    let is_missing = |path: &str| Path::new(path).is_relative() && !call.cwd.join(path).exists();
    Facts {
        exempt: !tools::is_gated(&call.tool),
        bookkeeping: is_listed(BOOKKEEPING, &call.tool) || is_listed(LOCAL_AGENTS, agent) || is_plan,
        // Gemini looks all over the project for a file that ends in a relative path which it does not find.
        unprovable: (call.tool == "replace" && is_missing(text_of(&call.input["file_path"])))
            .then_some("Gemini would pick the file by itself"),
        known_as: match call.tool.as_str() {
            "invoke_agent" => Some(("Agent", "agent_name")),
            "activate_skill" => Some(("Skill", "name")),
            "google_web_search" => Some(("WebSearch", "")),
            "web_fetch" => Some(("WebFetch", "")),
            "read_many_files" | "glob" => Some(("Read", "")),
            "write_todos" => Some(("TodoWrite", "")),
            _ => None,
        },
        ..Facts::default()
    }
}

pub fn writes_plan(user_dir: &Path, call: &Call) -> bool {
    let Action::Edit { files } = &call.action else { return false };
    files.iter().map(|file| resolve(&call.cwd, &file.path)).all(|path| {
        path.starts_with(resolve(user_dir, "tmp"))
            && path.parent().is_some_and(|folder| folder.ends_with("plans"))
            && path.extension().is_some_and(|extension| extension == "md")
    })
}
