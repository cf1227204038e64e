//! Working out what the agent changed between two checkpoints.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use live_model::changes::PathNote;
use live_model::clock::{self, Millis};
use live_store::Store;

use crate::change::Change;
use crate::file::Folders;
use crate::journal::{Journal, Span, Step};
use crate::overlap;
use crate::repository::Repository;
use crate::snapshot::{self, Checkpoint, Moment, Skipped, covers};

const IGNORED: &str = "git ignored it for part of the turn";
const CUT_OFF: &str =
    "The session was cut off during a turn, so that turn may include changes that were made soon after.";

/// Takes a checkpoint, and returns the span's changes up to it. The caller holds the repository's lock.
pub fn so_far(store: &Store, session: &str, repository: &Repository, span: &Span) -> Result<Step> {
    let after = snapshot::take(repository, Moment::After)?;
    let (before, mut folders) = (&span.before, Folders::new(&repository.root));
    let (mut changes, mut left_out) = (Vec::new(), BTreeMap::new());
    for change in repository.changes(&before.tree, &after.tree)? {
        // A file that only one checkpoint holds is not necessarily new or deleted.
        let why = match (&change.old, &change.new) {
            (None, _) => why_absent(before, &change.path),
            (_, None) if folders.look_up(&change.path)?.is_some_and(|found| !found.is_dir()) => {
                why_absent(&after, &change.path)
            }
            _ => None,
        };
        match why {
            Some(why) => drop(left_out.insert(change.path, why)),
            None => changes.push(Change { old_permissions: before.permissions.get(&change.path).copied(), ..change }),
        }
    }
    for (checkpoint, other) in [(before, &after), (&after, before)] {
        let may_differ = |(path, skipped): &(&String, &Skipped)| {
            skipped.stamp.is_none() || other.skipped.get(*path) != Some(skipped)
        };
        left_out.extend(
            checkpoint.skipped.iter().filter(may_differ).map(|(path, skipped)| (path.clone(), skipped.why.clone())),
        );
    }
    let mut step = Step {
        id: span.id.clone(),
        root: span.root.clone(),
        turn: span.turn,
        began_at: span.began_at,
        ended_at: clock::now(),
        changes,
        left_out: left_out.into_iter().map(|(path, why)| PathNote { path, why }).collect(),
        warnings: span.warnings.clone(),
        undo: None,
    };
    overlap::set_apart(store, session, repository, span, &mut step)?;
    Ok(step)
}

/// Why a checkpoint would lack `path` even if the file was there.
fn why_absent(checkpoint: &Checkpoint, path: &str) -> Option<String> {
    let folder = path.find('/').map_or("./", |at| &path[..=at]);
    let skipped = checkpoint.skipped.get(path).or(checkpoint.skipped.get(folder)).map(|skipped| skipped.why.clone());
    skipped.or_else(|| covers(&checkpoint.ignored, path).then(|| IGNORED.into()))
}

/// Takes the last checkpoint of the journal's open span, if it has one. `cut_off_at` is when its keeper was found dead.
pub fn close(store: &Store, journal: &Journal, cut_off_at: Option<Millis>) -> Result<()> {
    let Some(span) = journal.span().read()? else { return Ok(()) };
    let repository = Repository::of(store.home(), &span.root);
    let _lock = repository.lock()?;
    // Another reader may have closed it meanwhile. A worktree that was removed has nothing left to compare.
    if journal.span().read()?.is_none_or(|open| open.id != span.id) {
        return Ok(());
    } else if !repository.root.is_dir() {
        return journal.span().clear();
    }
    let mut step = so_far(store, &journal.session, &repository, &span)?;
    if let Some(moment) = cut_off_at {
        let changed_at = |change: &Change| {
            let found = std::fs::symlink_metadata(repository.root.join(&change.path)).ok()?;
            Some(found.ctime() * 1000 + found.ctime_nsec() / 1_000_000)
        };
        let later = step.changes.extract_if(.., |change| changed_at(change) > Some(moment));
        step.left_out.extend(later.map(|change| PathNote::new(change.path, "it changed after the session ended")));
        step.warnings.push(CUT_OFF.into());
    }
    if !(step.changes.is_empty() && step.left_out.is_empty()) {
        journal.add(store, &step)?;
    }
    journal.span().clear()
}
