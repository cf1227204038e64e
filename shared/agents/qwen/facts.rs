//! What the gate must know about Qwen's tools beyond their actions.

use std::ffi::OsStr;
use std::path::Path;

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

/// The built-in subagents that run in Qwen's own process, and so meet its hooks.
const OWN_SUBAGENTS: &str = "general-purpose Explore";
const OTHER_AGENTS: &str = "claude-code codex";

pub fn of(call: &Call) -> Facts {
    let kind = call.input["subagent_type"].as_str().filter(|_| call.tool == tools::AGENT);
    // Any other kind may name a program that runs it. The arguments give it a worktree, or another folder.
    let is_plain_subagent = call.tool == tools::AGENT
        && kind.is_none_or(|kind| is_listed(OWN_SUBAGENTS, kind))
        && ["isolation", "working_dir"].iter().all(|name| call.input[name].is_null());
    let runs_other_agent = kind.is_some_and(|kind| is_listed(OTHER_AGENTS, &kind.trim().to_lowercase()));
    let path = match &call.action {
        Action::Edit { files } => files.first().map(|file| file.path.as_str()),
        Action::Read { path } | Action::Search { path, .. } => Some(path.as_str()),
        _ => None,
    };
    Facts {
        bookkeeping: is_listed(BOOKKEEPING, &call.tool) || is_plain_subagent,
        is_own_file: Some(is_own_file),
        unprovable: path.is_some_and(|path| path.contains('\\')).then_some("Qwen takes backslashes out of a path"),
        risk: runs_other_agent.then_some("starts another agent, whose calls live cannot ask about"),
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
fn is_own_file(real: &Path, _cwd: &Path) -> bool {
    let Ok(own) = settings::user_dir(None) else { return false };
    let project = real.strip_prefix(resolve(&own, ".").join("projects")).ok().and_then(|inside| inside.iter().next());
    let is_projects = |name: &OsStr| own_files::is_note_in(real, &own, &format!("projects/{}/memory", name.display()));
    own_files::is_note_in(real, &own, "memories") || own_files::is_skill(real, &own) || project.is_some_and(is_projects)
}
