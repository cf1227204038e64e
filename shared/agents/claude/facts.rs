//! What the gate must know about Claude's tools beyond their actions.

use std::path::Path;

use live_capture::claude::{config_dir, tools};
use live_model::call::{Action, Call};
use live_model::text::is_listed;
use live_os::paths::{self, resolve};
use live_session::gate::Facts;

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
            || uses_own_file(call),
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

fn uses_own_file(call: &Call) -> bool {
    match &call.action {
        Action::Edit { files } => matches!(&files[..], [file] if is_plan(&resolve(&call.cwd, &file.path))),
        Action::Read { path } => {
            let real = resolve(&call.cwd, path);
            is_plan(&real) || is_saved_output(&real, &call.cwd)
        }
        _ => false,
    }
}

/// The folder itself is not resolved, so a link in its place leads nowhere.
fn is_plan(real: &Path) -> bool {
    let is_in_plans = || config_dir().is_ok_and(|config| real.parent() == Some(&resolve(&config, ".").join("plans")));
    real.extension().is_some_and(|extension| extension == "md") && is_in_plans()
}

/// The output of a background job, or a result that was too long to show: `ROOT/PROJECT/SESSION/KIND/FILE`.
fn is_saved_output(real: &Path, cwd: &Path) -> bool {
    let above: Vec<&Path> = real.ancestors().skip(1).take(4).collect();
    let [kind, _session, project, root] = above[..] else { return false };
    let is_in_root = if kind.ends_with("tasks") {
        let own = format!("claude-{}", rustix::process::getuid().as_raw());
        [std::env::temp_dir(), "/tmp".into()].iter().any(|temp| root == resolve(temp, ".").join(&own))
    } else {
        kind.ends_with("tool-results") && config_dir().is_ok_and(|config| root == resolve(&config, "projects"))
    };
    // Claude names the folder after the one that it was started in, which a `cd` may since have left.
    let is_this_project = |top: std::path::PathBuf| {
        let name = |folder: &Path| folder.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let cwd = resolve(cwd, ".");
        cwd.ancestors().take_while(|folder| folder.starts_with(&top)).any(|folder| project.ends_with(name(folder)))
    };
    is_in_root && paths::project_of(cwd).is_some_and(is_this_project)
}
