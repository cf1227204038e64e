//! `live worktrees`

use std::collections::HashSet;

use anstyle::Style;
use anyhow::{Context, Result};
use live_model::text;
use live_os::program;
use live_session::gate::guard;
use live_session::worktree::{self, Report};
use live_store::{Session, Store};
use serde::Serialize;

use crate::render::DIM;
use crate::{confirm, output, which};

/// List the worktrees of sessions, or remove one
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:
  live --worktree=fix-login claude   make one
  live worktrees                     see what each holds
  live worktrees remove 9c41         it asks first")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove a session's worktree. A branch with unmerged commits stays
    #[command(after_help = "Examples:\n  live worktrees remove 9c41\n  live worktrees remove fix-login --yes")]
    Remove {
        /// The worktree's branch, or its session, or a unique prefix of the session's id
        id: String,
        /// Do not ask, and fail if the worktree has uncommitted or unmerged work
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Serialize)]
struct Listed {
    session: String,
    running: bool,
    #[serde(flatten)]
    report: Report,
}

pub fn run(Args { action, json }: Args) -> Result<()> {
    let store = super::open_to_show()?;
    match action {
        Some(Action::Remove { id, yes }) => remove(&store, &id, yes),
        None => list(&store, json),
    }
}

/// The newest session of each worktree.
fn owners(store: &Store) -> Result<Vec<Session>> {
    let (mut sessions, mut seen) = (store.all_sessions()?, HashSet::new());
    sessions.retain(|session| session.worktree_status.is_some() && seen.insert(session.project.clone()));
    Ok(sessions)
}

fn list(store: &Store, json: bool) -> Result<()> {
    let mut listed = Vec::new();
    for session in owners(store)? {
        let running = which::is_running(store, &session);
        listed.extend(worktree::inspect(&session)?.map(|report| Listed { session: session.id, running, report }));
    }
    if json {
        return listed.iter().try_for_each(output::json);
    }
    if listed.is_empty() {
        program::say("no session has a worktree; `live --worktree claude` makes one");
    }
    let row = |Listed { session, running, report }| {
        [
            (DIM, text::short_id(&session).to_owned()),
            (Style::new(), report.branch.unwrap_or("(detached)".into())),
            (Style::new(), if running { "running" } else { "ended" }.into()),
            (
                Style::new(),
                format!(
                    "{}{}",
                    report.work.map(|work| work + " in ").unwrap_or_default(),
                    output::folder(&report.folder)
                ),
            ),
        ]
    };
    output::table(["SESSION", "BRANCH", "STATE", "WORK"], listed.into_iter().map(row))
}

fn remove(store: &Store, id: &str, yes: bool) -> Result<()> {
    guard::require_outside_gated_session(store, "live worktrees remove")?;
    let is_here = which::in_this_project();
    let on_branch =
        owners(store)?.into_iter().find(|session| is_here(session) && session.branch.as_deref() == Some(id));
    let session = on_branch.map_or_else(|| store.find_session(id), Ok)?;
    let can_be_removed = session.worktree_status.is_some() && !which::is_running(store, &session);
    let shown = if can_be_removed && !yes { worktree::inspect(&session)? } else { None };
    if let Some(Report { folder, work, outcome, .. }) = &shown {
        let work = work.as_deref().unwrap_or("no uncommitted or unmerged work");
        program::say(format_args!("the worktree {} has {work}", output::folder(folder)));
        program::say(outcome);
        if !confirm::ask("Remove the worktree?")?.context("nobody answered, so the worktree stays")? {
            let id = text::short_id(&session.id);
            program::say(format_args!("kept; `live worktrees remove {id}` removes it later"));
            return worktree::keep(store, &session);
        }
    }
    program::say(worktree::remove(store, &session, shown.as_ref().map(|report| report.version.as_str()))?);
    Ok(())
}
