//! The git worktrees that sessions run in: making one, and removing it without losing work.

mod create;
mod fill;
mod git;
mod name;
mod remove;

use std::path::Path;

use anyhow::Result;
use live_model::session::WorktreeStatus;
use live_model::update::Update;
use live_os::paths::Project;
use live_store::{Change, Session, Store};

pub use create::{Opened, open, restore};
pub use name::check_name;
pub use remove::{Report, inspect, keep, remove};

/// The file that names the branch which was made with a worktree, in git's own folder for that worktree.
/// No other branch is ever deleted.
const OWN_BRANCH_FILE: &str = "live-branch";

pub fn status_change(status: WorktreeStatus) -> Change {
    Update { worktree_status: Some(Some(status)), ..Update::default() }.into()
}

/// Records a switch of branch, by the agent or a person.
pub fn follow_branch(store: &Store, session: &str) -> Result<()> {
    let Session { project: Some(root), worktree, branch, .. } = store.session(session)? else { return Ok(()) };
    let project = Project { root: root.into(), worktree };
    // A worktree that is gone keeps its last branch, from which it can be made again.
    let now = project.branch();
    if now == branch || !project.root.is_dir() {
        return Ok(());
    }
    let switched = Update { branch: Some(now), ..Update::default() };
    // If the log cannot take it now, the next look tries again.
    store.with_short_timeout(|store| store.write(|tx| tx.apply(session, [switched.into()]))).or(Ok(()))
}

/// A running session that works in this checkout.
fn user_of(store: &Store, root: &Path) -> Result<Option<Session>> {
    let is_inside = |session: &Session| Path::new(&session.cwd).starts_with(root) && store.keeper_alive(&session.id);
    Ok(store.running_sessions()?.into_iter().find(is_inside))
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
