//! Following an agent that moves to another checkout by itself.
//!
//! The session's project is the boundary of what passes unasked, so the agent's word alone never moves it. The new
//! folder must be in a checkout that git lists for the same repository, and the move must be one that a person
//! asked for or allowed.

use std::path::Path;

use crate::{Hook, SessionLog, open_calls};
use live_model::event::NewEvent;
use live_model::session::WorktreeStatus;
use live_model::update::Update;
use live_os::paths::{self, Project};
use live_store::{Change, Gating};

pub enum Cause<'a> {
    /// A conversation has started there, by a flag or a command of the person's.
    Start,
    /// The tool call with this id has moved the agent.
    Call(&'a str),
}

/// For a hook that reports the start of a conversation.
pub fn follow_start(hook: &Hook) -> Vec<Change> {
    let is_main_agent = hook.payload["agent_id"].is_null();
    if is_main_agent { follow(hook.log(), Path::new(hook.text("cwd")), Cause::Start) } else { Vec::new() }
}

/// The changes that move the session to `cwd`, if that is in another checkout which it may move to.
pub fn follow(log: SessionLog, cwd: &Path, cause: Cause) -> Vec<Change> {
    let Some(session) = log.store.and_then(|store| store.session(log.session).ok()) else { return Vec::new() };
    let Some(to) = Project::of(cwd).filter(|_| cwd.is_absolute()) else { return Vec::new() };
    let Some(from) = session.project.as_deref().filter(|from| to.root != Path::new(from)) else { return Vec::new() };
    let is_linked = to.worktree.is_some();
    let is_wanted = match cause {
        // While a tool runs, the report may come from that tool.
        Cause::Start => is_linked && open_calls::all::<serde_json::Value>(log).is_empty(),
        Cause::Call(call) => {
            let allow = log.store.and_then(|store| store.allow_of(log.session, call).ok()?);
            allow.is_some() || session.wired_gating != Gating::Every
        }
    };
    let root = to.root.to_string_lossy().into_owned();
    if !is_wanted || session.main_project().map(Path::new) != Some(to.main()) {
        let text =
            format!("{} reports that it works in {root}, but this session's project is still {from}", session.agent);
        return vec![NewEvent::notice(&text).once(format!("not-followed:{root}")).into()];
    }
    let branch = to.branch();
    let place = if is_linked { "the worktree" } else { "the main checkout" };
    let on = branch.as_ref().map(|branch| format!(", on branch {branch}")).unwrap_or_default();
    let notice = NewEvent::notice(format!("Moved to {place} {root}{on}"));
    let update = Update {
        cwd: Some(Some(paths::resolve(cwd, ".").to_string_lossy().into())),
        project: Some(Some(root)),
        worktree: Some(to.worktree),
        worktree_status: Some(is_linked.then_some(WorktreeStatus::Undecided)),
        branch: Some(branch),
        ..Update::default()
    };
    vec![notice.into(), update.into()]
}
