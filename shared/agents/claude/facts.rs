//! What the gate must know about Claude's tools beyond their actions.

use std::path::Path;

use live_capture::claude::{config_dir, tools};
use live_model::call::{Action, Call};
use live_model::text::is_listed;
use live_os::paths::{self, resolve};
use live_session::gate::Facts;

use crate::own_files::{self, is_markdown};

const RUNS_ELSEWHERE: &str = "starts an agent on another machine, where live cannot ask";
const NO_REMOTE_AGENTS: &str = "a remote agent would run tools that live cannot ask about. \
    Start it without isolation \"remote\"";
/// They touch only the session's own lists, mode and background jobs. Older versions' names are here too.
const BOOKKEEPING: &str = "TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList ToolSearch EnterPlanMode \
    TaskOutput BashOutput AgentOutputTool TaskStop KillShell KillBash CronList ListAgents ReportFindings StructuredOutput";

pub fn of(call: &Call, facts: Facts) -> Facts {
    let starts_agent = is_listed("Agent Task", &call.tool);
    let is_remote = tools::runs_elsewhere(call);
    Facts {
        // With `isolation`, a subagent gets a new worktree and branch.
        bookkeeping: is_listed(BOOKKEEPING, &call.tool)
            || (starts_agent && call.input["isolation"].is_null())
            || writes_plan(call),
        is_own_file: Some(is_own_file),
        exempt: facts.exempt || call.tool == tools::HANDBACK,
        known_as: match call.tool.as_str() {
            _ if starts_agent => Some(("Agent", "subagent_type")),
            "Skill" => Some(("Skill", "skill")),
            "Glob" => Some(("Read", "")),
            _ => None,
        },
        forbidden: facts.forbidden.or((starts_agent && is_remote && !facts.exempt).then_some(NO_REMOTE_AGENTS)),
        unprovable: (call.tool == "PowerShell").then_some("PowerShell commands cannot be proven"),
        risk: is_remote.then_some(RUNS_ELSEWHERE),
        ..facts
    }
}

fn writes_plan(call: &Call) -> bool {
    let Action::Edit { files } = &call.action else { return false };
    matches!(&files[..], [file] if is_plan(&resolve(&call.cwd, &file.path)))
}

fn is_own_file(real: &Path, cwd: &Path) -> bool {
    is_plan(real) || is_saved_output(real, cwd) || is_memory(real, cwd) || is_skill(real)
}

/// The folder itself is not resolved, so a link in its place leads nowhere.
fn is_plan(real: &Path) -> bool {
    let is_in_plans = || config_dir().is_ok_and(|config| real.parent() == Some(&resolve(&config, ".").join("plans")));
    is_markdown(real) && is_in_plans()
}

fn is_skill(real: &Path) -> bool {
    config_dir().is_ok_and(|config| own_files::is_skill(real, &config))
}

/// `projects/PROJECT/memory/FILE`.
fn is_memory(real: &Path, cwd: &Path) -> bool {
    let above: Vec<&Path> = real.ancestors().skip(1).take(3).collect();
    let [kind, project, root] = above[..] else { return false };
    is_markdown(real) && kind.ends_with("memory") && is_projects_folder(root) && is_named_after(project, cwd)
}

fn is_projects_folder(root: &Path) -> bool {
    config_dir().is_ok_and(|config| root == resolve(&config, "projects"))
}

/// The output of a background job, or a result that was too long to show: `ROOT/PROJECT/SESSION/KIND/FILE`.
fn is_saved_output(real: &Path, cwd: &Path) -> bool {
    let above: Vec<&Path> = real.ancestors().skip(1).take(4).collect();
    let [kind, _session, project, root] = above[..] else { return false };
    let is_in_root = if kind.ends_with("tasks") {
        let own = format!("claude-{}", rustix::process::getuid().as_raw());
        [std::env::temp_dir(), "/tmp".into()].iter().any(|temp| root == resolve(temp, ".").join(&own))
    } else {
        kind.ends_with("tool-results") && is_projects_folder(root)
    };
    is_in_root && !real.is_dir() && is_named_after(project, cwd)
}

/// Claude names a project's folder after the one that it was started in, which a `cd` may since have left.
fn is_named_after(project: &Path, cwd: &Path) -> bool {
    paths::project_of(cwd).is_some_and(|top| {
        let name = |folder: &Path| folder.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let cwd = resolve(cwd, ".");
        // `app/api` has the same name as a project `app-api` or `app.api` beside it.
        let has_twin = |folder: &Path| {
            let mut beside = top.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
            folder != top && beside.any(|other| name(&other.path()) == name(folder))
        };
        let mut folders = cwd.ancestors().take_while(|folder| folder.starts_with(&top));
        folders.any(|folder| project.ends_with(name(folder)) && !has_twin(folder))
    })
}
