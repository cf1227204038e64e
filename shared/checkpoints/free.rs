//! Freeing the checkpoints of deleted sessions.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use live_store::{Refusal, Store};

use crate::change::REGULAR;
use crate::git::{self, Run};
use crate::journal::{Journal, all_journals};
use crate::repository::{Repository, all_repositories};
use crate::snapshot;

/// Removes from the disk all that only deleted sessions needed. It also finishes a removal that was cut short.
pub fn free_deleted(store: &Store) -> Result<()> {
    let is_deleted = |session: &str| {
        store.session(session).is_err_and(|error| matches!(error.downcast_ref(), Some(Refusal::Unknown(_))))
    };
    for journal in folders(&all_journals(store.home())) {
        if journal.file_name().and_then(|name| name.to_str()).is_some_and(is_deleted) {
            fs::remove_dir_all(&journal).with_context(|| format!("cannot remove {}", journal.display()))?;
        }
    }
    for dir in folders(&all_repositories(store.home())) {
        let repository = Repository::at(store.home(), &dir);
        let is_unaffected = |sessions: Vec<String>| !sessions.is_empty() && !sessions.iter().any(|id| is_deleted(id));
        if is_unaffected(repository.sessions()) {
            continue;
        }
        let _lock = repository.lock()?;
        let (deleted, kept): (Vec<_>, Vec<_>) = repository.sessions().into_iter().partition(|id| is_deleted(id));
        if kept.is_empty() {
            fs::remove_dir_all(&dir).with_context(|| format!("cannot remove {}", dir.display()))?;
            continue;
        }
        prune(&repository, &kept).context("the session is deleted, but its checkpoints could not be freed")?;
        deleted.iter().try_for_each(|session| fs::remove_file(repository.members().join(session)))?;
    }
    Ok(())
}

fn folders(parent: &Path) -> Vec<PathBuf> {
    fs::read_dir(parent)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect()
}

/// Keeps what these sessions refer to, and the project's present files.
fn prune(repository: &Repository, sessions: &[String]) -> Result<()> {
    let mut kept = BTreeSet::new();
    for session in sessions {
        let journal = Journal::of(&repository.home, session);
        let steps = journal.steps()?.into_iter().chain(journal.pending().read()?);
        for step in steps.filter(|step| repository.root == step.root) {
            let blobs = step.changes.iter().flat_map(|change| change.blobs());
            kept.extend(blobs.map(|blob| format!("{REGULAR} blob {blob}\t{blob}")));
        }
        let span = journal.span().read()?.filter(|span| repository.root == span.root);
        kept.extend(span.map(|span| format!("040000 tree {0}\t{0}", span.before.tree)));
    }
    let tree = repository.git()?.args(["mktree", "-z", "--missing"]).line(&git::joined(kept))?;
    repository.git()?.args(["update-ref", "refs/kept", &tree]).bytes(b"")?;
    snapshot::forget_past(repository)?;
    repository.git()?.args(["repack", "-a", "-d", "-q", "-n", "--window=0", "--no-write-bitmap-index"]).bytes(b"")?;
    repository.git()?.args(["prune", "--expire=now"]).bytes(b"").map(drop)
}
