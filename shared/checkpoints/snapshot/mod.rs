//! Taking a checkpoint: one `git status` against our own index, then storing the files that it lists.

mod admit;
mod ignore;
mod index;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;

use anyhow::{Result, ensure};
use live_model::clock;
use live_model::credentials::names_credentials;
use live_os::home;
use serde::{Deserialize, Serialize};

pub use admit::{MAX_FILE_BYTES, Skipped};

use crate::json_file::{read_json, write_json};
use crate::repository::Repository;
use ignore::Rules;
use index::Index;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub tree: String,
    /// The files and folders that were there and ignored. If a rule goes, they must not look newly made.
    pub ignored: BTreeSet<String>,
    pub skipped: BTreeMap<String, Skipped>,
    /// The permissions of the files that do not have the usual ones.
    pub permissions: BTreeMap<String, u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// Reads git's settings afresh, and otherwise is [`Moment::Before`].
    SessionStart,
    /// Drops the files that have become ignored.
    Before,
    /// Keeps following them, so that a turn which edits a file and then ignores it can be undone.
    After,
}

/// What one checkpoint leaves for the next, beside the index.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The last tree, with the stamp of the index that it was written from.
    tree: Option<(String, String)>,
    rules: Rules,
    permissions: BTreeMap<String, u32>,
    /// Files that git could miss a change of: it compares whole seconds, and rereads only those with a recent mtime.
    racy: Vec<String>,
}

/// Whether `path`, or a folder above it, is listed. Folders end in `/`.
pub fn covers(listed: &BTreeSet<String>, path: &str) -> bool {
    listed.contains(path) || path.match_indices('/').any(|(at, _)| listed.contains(&path[..=at]))
}

/// Changes whenever the file does.
fn stamp(found: &Metadata) -> String {
    format!("{} {} {}.{}", found.ino(), found.len(), found.mtime(), found.mtime_nsec())
}

/// The caller holds the repository's lock.
pub fn take(repository: &Repository, moment: Moment) -> Result<Checkpoint> {
    ensure!(repository.root.is_dir(), "{} no longer exists", repository.root.display());
    // Git gives up on a file that shrinks or vanishes while it is read. A second failure may be a damaged index.
    attempt(repository, moment).or_else(|_| attempt(repository, moment)).or_else(|_| {
        Index::discard(repository)?;
        attempt(repository, moment)
    })
}

/// Makes the index refer only to what the project holds now, so that the rest can be pruned.
pub fn forget_past(repository: &Repository) -> Result<()> {
    Index::clear_head(repository)?;
    take(repository, Moment::After).map(drop).or_else(|_| Index::discard(repository))
}

fn attempt(repository: &Repository, moment: Moment) -> Result<Checkpoint> {
    let (state_file, started) = (repository.dir.join("state.json"), clock::now() / 1000);
    let saved: State = read_json(&state_file).ok().flatten().unwrap_or_default();
    let mut state = saved.clone();
    state.rules.refresh(repository, moment == Moment::SessionStart)?;

    let index = Index::open(repository)?;
    let mut listing = index.status()?;
    state.rules.add_tracked(&mut listing);
    if moment != Moment::After {
        state.rules.drop_ignored(&repository.root, &index, &mut listing)?;
    }
    let racy = state.racy.drain(..).filter(|path| !listing.gone.contains(path)).collect::<Vec<_>>();
    listing.gone.extend(racy.iter().cloned());
    listing.changed.extend(racy);

    let admitted = admit::admit(repository, &listing, index.count());
    listing.gone.extend(admitted.skipped.keys().filter(|path| listing.changed.contains(*path)).cloned());
    index.update(&listing.gone, &admitted.files)?;
    let tree = match state.tree.take() {
        Some((tree, written_from)) if index.stamp() == written_from => tree,
        _ => index.write_tree()?,
    };
    index.set_head(&tree, listing.not_in_head + admitted.files.len())?;

    state.tree = Some((tree.clone(), index.stamp()));
    let is_racy = |found: &Metadata| found.ctime() >= started - 1 && found.mtime() != found.ctime();
    state.racy.extend(admitted.files.iter().filter(|(_, found)| is_racy(found)).map(|(path, _)| path.clone()));
    state.permissions.retain(|path, _| !listing.gone.contains(path));
    note_permissions(repository, &admitted.files, &mut state.permissions)?;
    if state != saved {
        write_json(&state_file, &state)?;
    }
    index.save()?;
    Ok(Checkpoint { tree, ignored: listing.ignored, skipped: admitted.skipped, permissions: state.permissions })
}

fn note_permissions(
    repository: &Repository,
    stored: &[(String, Metadata)],
    permissions: &mut BTreeMap<String, u32>,
) -> Result<()> {
    // Git does not report a `chmod 600`, so credential files are looked at each time.
    for (path, bits) in permissions.iter_mut().filter(|(path, _)| names_credentials(path)) {
        *bits = fs::symlink_metadata(repository.root.join(path)).map_or(*bits, |found| found.mode() & 0o777);
    }
    if stored.is_empty() {
        return Ok(());
    }
    // A new folder shows what the umask allows, which a process with threads cannot safely ask.
    let probe = tempfile::tempdir_in(&repository.dir)?;
    let allowed = fs::metadata(probe.path())?.mode() & 0o777;
    for (path, found) in stored.iter().filter(|(_, found)| found.is_file()) {
        let bits = found.mode() & 0o777;
        if names_credentials(path) || ![allowed, allowed & 0o666].contains(&bits) {
            permissions.insert(path.clone(), bits);
        } else {
            permissions.remove(path);
        }
    }
    Ok(())
}

/// Writes a file of the repository unless it holds `content` already. Returns whether it did.
fn write_if_changed(repository: &Repository, name: &str, content: &[u8]) -> Result<bool> {
    let path = repository.dir.join(name);
    if fs::read(&path).is_ok_and(|held| held == content) {
        return Ok(false);
    }
    home::replace_file(&path, content).map(|()| true)
}
