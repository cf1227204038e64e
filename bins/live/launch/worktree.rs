//! Running a session in a git worktree of its own.

use std::io::IsTerminal;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use live_agents::Launch;
use live_model::session::WorktreeStatus;
use live_model::text;
use live_os::{env, paths, program};
use live_session::worktree::{self, Opened};
use live_store::Store;
use rustix::stdio::stdin;
use rustix::termios::{self, QueueSelector};

use super::Options;

/// Moves the launch into the worktree that the options ask for, or that the session it resumes was in.
pub(super) fn enter(store: &Store, options: &Options, agent: &str, launch: &mut Launch) -> Result<Option<Opened>> {
    let resumed = options.resume.as_ref().and_then(|resume| resume.session.as_deref());
    let opened = match (&options.worktree, resumed) {
        (Some(name), _) => Some(worktree::open(store, &launch.cwd, name.as_deref(), agent)?),
        (None, Some(session)) => worktree::restore(store, &store.session(session)?)?,
        (None, None) => None,
    };
    let Some(mut opened) = opened else { return Ok(None) };
    // A script of the project may work on the checkout that it lies in.
    if options.command[0].as_encoded_bytes().contains(&b'/')
        && let Some((folder, name)) = launch.program.parent().zip(launch.program.file_name())
        && let Some(own) = opened.counterpart(&paths::resolve(folder, ".").join(name))
    {
        launch.program = own;
    }
    launch.cwd.clone_from(&opened.cwd);
    launch.set_env("PWD", &opened.cwd);
    launch.notices.append(&mut opened.notices);
    Ok(Some(opened))
}

/// Call this once the session has begun.
pub(super) fn begin(store: &Store, launch: &Launch, opened: Option<Opened>) -> Result<()> {
    let Some(opened) = opened else { return Ok(()) };
    opened.keep();
    store.record(&launch.session, vec![worktree::status_change(WorktreeStatus::Undecided)])
}

/// For the terminal in which a session has just ended. With nobody to ask, the worktree stays.
pub fn offer_removal(store: &Store, session: &str) {
    let offer = || -> Result<()> {
        let session = store.session(session)?;
        let is_open = session.ended_at.is_some() && session.worktree_status == Some(WorktreeStatus::Undecided);
        let Some(folder) = session.project.as_deref().filter(|_| is_open) else { return Ok(()) };
        let is_in_foreground = termios::tcgetpgrp(stdin()).is_ok_and(|group| group == rustix::process::getpgrp());
        // An agent that has made a worktree itself has its own way of cleaning up, and may have asked already.
        let is_ours = Path::new(folder).starts_with(paths::resolve(&env::worktrees_dir()?, "."));
        if !Path::new(folder).exists() {
            // The agent has removed it as it left.
            worktree::keep(store, &session)
        } else if is_ours && is_in_foreground && std::io::stderr().is_terminal() {
            // Keys that were meant for the agent must not answer the question.
            termios::tcflush(stdin(), QueueSelector::IFlush)?;
            // A process of its own, because this one still catches Ctrl-C for the agent.
            Command::new(program::sibling("live")?).args(["worktrees", "remove", &session.id]).status()?;
            Ok(())
        } else {
            let id = text::short_id(&session.id);
            program::say(format_args!("the worktree {folder} stays; `live worktrees remove {id}` removes it"));
            Ok(())
        }
    };
    offer().unwrap_or_else(|error| program::print_error(&error));
}
