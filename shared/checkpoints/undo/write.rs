//! Writing an undo's files. The plan is on disk first, and every part can be repeated, so a kill loses nothing.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use live_model::changes::{Restoration, UNDO_NOTE};
use live_model::clock::Millis;
use live_model::event::NewEvent;
use live_model::{clock, text};
use live_store::{FOR_NEXT_TURN, Store};

use super::disk::Content;
use crate::change::{Change, EXECUTABLE};
use crate::file::Folders;
use crate::journal::{Journal, Step, Undo};
use crate::repository::{Blobs, Repository};

/// A fixed name, so that the next try removes what a killed one left.
const TEMPORARY: &str = ".live-undo.tmp";
/// The most files that the agent is told by name.
const NAMED_FILES: usize = 50;
const PATH_CHARS: usize = 300;

/// Carries out the journal's pending undo, if it has one in this repository, whose lock the caller holds.
pub fn finish_pending(store: &Store, journal: &Journal, repository: &Repository) -> Result<Option<Step>> {
    let Some(mut step) = journal.pending().read()?.filter(|step| repository.root == step.root) else { return Ok(None) };
    let mut undo = step.undo.take().context("the pending undo is damaged")?;
    let (mut blobs, mut edited) = (repository.blobs()?, Vec::new());
    // Deletions go first, since a deleted file may stand where a folder belongs.
    let (deletions, writes): (Vec<_>, Vec<_>) = step.changes.iter().partition(|change| change.new.is_none());
    for change in deletions.into_iter().chain(writes) {
        let is_done = apply(&repository.root, &mut blobs, change, &undo)
            .with_context(|| format!("cannot restore {}; the next undo finishes this one", change.path))?;
        edited.extend((!is_done).then(|| change.path.clone()));
    }
    // A file that someone edited after the plan was made stays theirs, and a later undo can merge it.
    step.changes.retain(|change| !edited.contains(&change.path));
    undo.files.retain(|file| !edited.contains(&file.path));
    undo.reversed.retain(|(_, path)| !edited.contains(path));
    announce(store, &journal.session, &step, &undo)?;
    let step = Step { ended_at: clock::now(), undo: Some(undo), ..step };
    journal.add(store, &step)?;
    journal.pending().clear().map(|()| Some(step))
}

/// Returns false if the file is neither as the plan found it nor as it wants it.
fn apply(root: &Path, blobs: &mut Blobs, change: &Change, undo: &Undo) -> Result<bool> {
    let Ok(found) = Content::on_disk(root, &change.path) else { return Ok(false) };
    let (current, permissions) = found.unzip();
    let (wanted, path) = (Content::of(blobs, change.new.as_ref())?, root.join(&change.path));
    if current == wanted {
        return Ok(true);
    }
    let is_blocked = Folders::new(root).blocker(&change.path)?.is_some();
    if is_blocked || current != Content::of(blobs, change.old.as_ref())? {
        return Ok(false);
    }
    let Some(wanted) = wanted else {
        fs::remove_file(&path)?;
        let _ = path
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != root && !is_older(folder, undo.since))
            .try_for_each(fs::remove_dir);
        return Ok(true);
    };
    if current.is_none() && path.is_dir() && remove_empty_folders(&path).is_err() {
        return Ok(false);
    }
    let kept = permissions.filter(|_| current.is_some_and(|current| !current.is_symlink()));
    write(&path, &wanted, kept, undo.permissions.get(&change.path).copied()).map(|()| true)
}

/// Git records no empty folder, so only its age shows that one was there before. Not every file system has that.
fn is_older(folder: &Path, moment: Millis) -> bool {
    /// File times come from a coarse clock, which lags.
    const LAG: Millis = 20;
    let created = || fs::metadata(folder).ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok();
    created().is_some_and(|created| (created.as_millis() as Millis) < moment - LAG)
}

fn remove_empty_folders(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        ensure!(entry.file_type()?.is_dir(), "{} is not empty", folder.display());
        remove_empty_folders(&entry.path())?;
    }
    Ok(fs::remove_dir(folder)?)
}

/// Replaces the file in one step. `kept` is the permissions that it has now, and `recorded` those that it had.
fn write(path: &Path, content: &Content, kept: Option<u32>, recorded: Option<u32>) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let temporary = folder.join(TEMPORARY);
    let _ = fs::remove_file(&temporary);
    if content.is_symlink() {
        std::os::unix::fs::symlink(OsStr::from_bytes(&content.bytes), &temporary)?;
    } else {
        let is_executable = content.mode == EXECUTABLE;
        let fits = |bits: &u32| (bits & 0o100 != 0) == is_executable;
        let adjusted = |bits: u32| if is_executable { bits | 0o100 | (bits & 0o044) >> 2 } else { bits & !0o111 };
        let bits = kept.filter(fits).or(recorded.filter(fits)).or(kept.or(recorded).map(adjusted));
        let created = bits.unwrap_or(if is_executable { 0o777 } else { 0o666 });
        let mut file = OpenOptions::new().write(true).create_new(true).mode(created).open(&temporary)?;
        file.write_all(&content.bytes)?;
        bits.map_or(Ok(()), |bits| file.set_permissions(Permissions::from_mode(bits)))?;
    }
    Ok(fs::rename(&temporary, path)?)
}

/// Adds a notice for viewers, and leaves a note that the agent gets with its next turn.
fn announce(store: &Store, session: &str, step: &Step, undo: &Undo) -> Result<()> {
    if undo.files.is_empty() {
        return Ok(());
    }
    let files = match &undo.files[..] {
        [only] => text::one_line(&only.path, PATH_CHARS),
        several => format!("{} files", several.len()),
    };
    let (notice, lead) = match undo.choice.undo {
        Some(_) => (
            format!("The undo of turn {} was taken back: {files} changed again", step.turn),
            "The user took back an undo, so your earlier changes to these files are in place again.",
        ),
        None => (
            format!("Undone: {files} put back as before turn {}", step.turn),
            "The user undid your earlier changes to these files. Do not make them again unless you are asked to.",
        ),
    };
    let mut told = format!("[live] {lead} Read a file again before you edit it.\n");
    for file in undo.files.iter().take(NAMED_FILES) {
        let action = if file.action == Restoration::Delete { "deleted" } else { "restored" };
        told += &format!("- {action}: {}\n", text::one_line(&file.path, PATH_CHARS));
    }
    told.extend(
        undo.files.len().checked_sub(NAMED_FILES).filter(|more| *more > 0).map(|more| format!("- and {more} more\n")),
    );
    let note = live_store::Change::note(format!("{FOR_NEXT_TURN}{}:{}", step.began_at, step.id), told + UNDO_NOTE);
    store.record(session, vec![NewEvent::notice(notice).once(format!("undo:{}", step.id)).into(), note])
}
