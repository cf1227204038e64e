//! What the gate must know about Qwen's tools beyond their actions.

use std::ffi::OsStr;

use super::settings;
use crate::own_files;
use live_capture::qwen::tools;
use live_model::call::{Action, Call};
use live_model::text::is_listed;
use live_os::paths::resolve;
use live_session::gate::Facts;

/// They touch only the session's own lists, mode and background jobs.
const BOOKKEEPING: &str = "todo_write tool_search enter_plan_mode task_create task_update task_list task_stop \
    list_agents cron_list get_goal update_goal propose_goal report_findings structured_output record_artifact \
    record_source";

pub fn of(call: &Call) -> Facts {
    // These give a subagent a worktree, or another folder.
    let is_plain_subagent =
        call.tool == tools::AGENT && ["isolation", "working_dir"].iter().all(|name| call.input[name].is_null());
    let path = match &call.action {
        Action::Edit { files } => files.first().map(|file| file.path.as_str()),
        Action::Read { path } | Action::Search { path, .. } => Some(path.as_str()),
        _ => None,
    };
    Facts {
        bookkeeping: is_listed(BOOKKEEPING, &call.tool) || is_plain_subagent || reads_own_file(call),
        unprovable: path.is_some_and(|path| path.contains('\\')).then_some("Qwen takes backslashes out of a path"),
        known_as: match call.tool.as_str() {
            tools::AGENT => Some(("Agent", "subagent_type")),
            "skill" => Some(("Skill", "skill")),
            "web_search" => Some(("WebSearch", "")),
            "todo_write" => Some(("TodoWrite", "")),
            "glob" => Some(("Read", "")),
            _ => None,
        },
        preview: Some(tools::with_preview),
        ..Facts::default()
    }
}

/// Qwen's memory is in `memories` and in `projects/PROJECT/memory` of its folder.
fn reads_own_file(call: &Call) -> bool {
    let (Action::Read { path }, Ok(own)) = (&call.action, settings::user_dir(None)) else { return false };
    let real = resolve(&call.cwd, path);
    let project = real.strip_prefix(resolve(&own, ".").join("projects")).ok().and_then(|inside| inside.iter().next());
    let is_projects = |name: &OsStr| own_files::is_note_in(&real, &own, &format!("projects/{}/memory", name.display()));
    let is_own = own_files::is_note_in(&real, &own, "memories")
        || own_files::is_skill(&real, &own)
        || project.is_some_and(is_projects);
    is_own && !path.contains('\\')
}
