//! What a request asks for, in a few words of plain text that hold for every agent.

use live_model::call::{Action, SCRIPT_TOOL};
use live_model::event::{Body, Content, Event, PermissionRequest};
use live_model::text::one_line;
use live_model::trust::Trust;
use live_store::Session;

use super::edit;
use super::paths::Project;

const TASK_CHARS: usize = 40;

const MAX_CHARS: usize = 200;

/// Such as "edit src/cart.js +3 −1" or "run npm test".
pub fn headline(session: &Session, request: &Body) -> String {
    headline_in(&Project::of(session), request)
}

pub(super) fn headline_in(project: &Project, request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) => one_line(&deed(project, asked), MAX_CHARS),
        Body::Question { questions, .. } => one_line(questions.first().map_or("", |first| &first.question), MAX_CHARS),
        _ => "the plan".into(),
    }
}

fn deed(project: &Project, asked: &PermissionRequest) -> String {
    let with = |subject: &str| if subject.is_empty() { String::new() } else { format!(": {subject}") };
    match &asked.action {
        Action::Command { .. } => format!("run {}", asked.summary),
        Action::Edit { files } if files.is_empty() => format!("edit with {}", asked.tool),
        Action::Edit { files } => edit::deed(files, &|path| project.path(&asked.cwd, path)),
        Action::Read { path } => format!("read {}", project.path(&asked.cwd, path)),
        Action::Search { path, pattern, .. } => match project.path(&asked.cwd, path).as_str() {
            "." => format!("search the project for {pattern}"),
            place => format!("search {place} for {pattern}"),
        },
        Action::Fetch { url } => format!("fetch {url}"),
        Action::Mcp { server, tool, subject } => format!("use {tool} of {server}{}", with(subject)),
        Action::Other { subject } => format!("use {}{}", asked.tool, with(subject)),
    }
}

/// What a session's agent is called.
pub fn agent_label(session: &Session) -> String {
    let known = live_agents::named(&session.agent).map(|agent| agent.profile().label);
    one_line(known.unwrap_or(&session.agent), 24)
}

/// What is asked, as a title above the whole request. A command is left to that, since a part of one misleads.
pub fn title(session: &Session, request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) if matches!(asked.action, Action::Command { .. }) => "run a command".into(),
        Body::PermissionRequest(_) => headline(session, request),
        Body::Plan { .. } => "a plan".into(),
        _ => "a question".into(),
    }
}

/// A subagent's task, or else its id.
pub fn subagent_name(content: &Content) -> Option<String> {
    Some(one_line(content.task.as_ref().or(content.subagent.as_ref())?, TASK_CHARS))
}

/// How a session ended. The exit code of one that was stopped only names the signal.
pub fn ending(content: &Content) -> String {
    match content.body {
        _ if content.update.as_ref().is_some_and(|update| update.stopped == Some(true)) => "stopped".into(),
        Body::SessionEnd { exit_code: Some(code) } => format!("exit code {code}"),
        _ => String::new(),
    }
}

/// Who wants what.
pub fn wish(session: &Session, request: &Event) -> String {
    let who = match (&request.content.subagent, &request.content.task) {
        (Some(_), Some(task)) => format!("Subagent “{}”", one_line(task, TASK_CHARS)),
        (Some(_), None) => format!("A subagent of {}", agent_label(session)),
        (None, _) => agent_label(session),
    };
    match &request.content.body {
        body @ Body::PermissionRequest(_) => format!("{who} wants to {}", title(session, body)),
        Body::Plan { .. } => format!("{who} has a plan"),
        _ => format!("{who} asks"),
    }
}

/// With which tool a command runs, and where if not in the project's own folder. Not every such tool starts a shell.
pub(super) fn setting(project: &Project, asked: &PermissionRequest) -> Option<String> {
    let folder = Some(project.path(&asked.cwd, ".")).filter(|folder| folder != ".");
    let tool = (asked.tool != SCRIPT_TOOL).then(|| one_line(&asked.tool, 80));
    match (tool, folder) {
        (Some(tool), Some(folder)) => Some(format!("With {tool}, in {folder}")),
        (tool, folder) => tool.map(|tool| format!("With {tool}")).or(folder.map(|folder| format!("In {folder}"))),
    }
}

/// A rule's label, with the project's paths shortened.
pub fn rule_label(session: &Session, label: &str) -> String {
    Project::of(session).in_words(label).replace('\n', " ")
}

/// Comes before the keys that set the level.
pub fn level_offer(level: Trust) -> String {
    // This fits one row of the popup in a terminal of 80 columns.
    format!("Allow, and stop asking about {} (trust {level})", level.passes().replace(" inside ", " in "))
}
