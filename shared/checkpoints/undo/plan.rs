//! Which changes an undo reverses, and what each file must become.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use live_model::changes::{PathNote, Restoration, RestoredFile, UndoChoice};
use live_model::clock::{self, Millis};
use live_model::refusal::Refusal;
use rustix::fs::Access;

use super::disk::Content;
use crate::change::{Change, Entry};
use crate::file::Folders;
use crate::history::History;
use crate::journal::{Step, Undo};
use crate::merge;
use crate::repository::{Blobs, Repository};

pub struct Selection<'a> {
    pub root: String,
    turn: usize,
    since: Millis,
    /// Each file's changes, oldest first, with the id of their step.
    changes: BTreeMap<&'a str, Vec<(&'a str, &'a Change)>>,
    pub left_out: Vec<PathNote>,
    pub warnings: Vec<String>,
}

impl<'a> Selection<'a> {
    /// An error says why there is nothing to undo.
    pub fn of(history: &'a History, choice: &UndoChoice) -> Result<Self, String> {
        let reversed = history.reversed();
        let notes = history.steps.iter().flat_map(|step| step.left_out.iter().map(|note| (&note.path, step.turn)));
        // Once a file's change has gone unrecorded, its earlier changes cannot be reversed either.
        let last_left_out: HashMap<_, _> = notes.collect();
        let is_chosen = |step: &Step, change: &Change| {
            choice.path.as_ref().is_none_or(|path| *path == change.path)
                && (step.undo.is_some() || last_left_out.get(&change.path).is_none_or(|turn| *turn < step.turn))
                && !reversed.contains(&(step.id.as_str(), change.path.as_str()))
        };
        let has_chosen = |step: &&Step| step.changes.iter().any(|change| is_chosen(step, change));
        let mut steps = Vec::from_iter(history.steps.iter().filter(|step| step.undo.is_none()));
        let turn = if let Some(id) = &choice.undo {
            let last = history.standing_undos().next_back().filter(|step| step.id == *id);
            steps = vec![last.ok_or("only the newest undo can be taken back, and only once")?];
            steps[0].turn
        } else {
            choice.turn.or(steps.iter().copied().rfind(has_chosen).map(|step| step.turn)).unwrap_or(1)
        };
        steps.retain(|step| step.turn >= turn);
        let Some(root) = steps.iter().copied().rfind(has_chosen).map(|step| step.root.clone()) else {
            let what = choice.path.as_ref().map_or("no changes".into(), |path| format!("no changes to {path}"));
            let since = choice.turn.map(|turn| format!(" from turn {turn} on")).unwrap_or_default();
            let unrecorded =
                if last_left_out.is_empty() { "" } else { ", but for those that `live diff` names as left out" };
            return Err(format!("there is nothing to undo: {what} are left{since}{unrecorded}"));
        };
        let mut warnings = BTreeSet::new();
        for step in steps.extract_if(.., |step| step.root != root).filter(has_chosen) {
            warnings.insert(format!("Turn {} also changed files in {}. Undo again for those.", step.turn, step.root));
        }
        let since = steps.first().map_or(0, |step| step.began_at);
        let (mut changes, mut left_out) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for step in steps {
            for change in step.changes.iter().filter(|change| is_chosen(step, change)) {
                changes.entry(change.path.as_str()).or_default().push((step.id.as_str(), change));
            }
            let is_named = |note: &&PathNote| choice.path.as_ref().is_none_or(|path| *path == note.path);
            left_out.extend(step.left_out.iter().filter(is_named).cloned());
            warnings.extend(step.warnings.iter().cloned());
        }
        left_out.iter().for_each(|note: &PathNote| drop(changes.remove(note.path.as_str())));
        Ok(Self { root, turn, since, changes, left_out: Vec::from_iter(left_out), warnings: Vec::from_iter(warnings) })
    }
}

pub struct Plan {
    /// The undo as the journal will have it.
    pub step: Step,
    pub conflicts: Vec<PathNote>,
}

impl Plan {
    pub fn make(repository: &Repository, selection: &Selection, choice: &UndoChoice, id: &str) -> Result<Self> {
        let root = &repository.root;
        ensure!(root.is_dir(), Refusal::TooLate(format!("{} no longer exists", root.display())));
        let mut undo = Undo {
            choice: choice.clone(),
            reversed: Vec::new(),
            files: Vec::new(),
            since: selection.since,
            permissions: BTreeMap::new(),
        };
        let (mut blobs, mut changes, mut conflicts) = (repository.blobs()?, Vec::new(), Vec::new());
        for (&path, history) in &selection.changes {
            let outcome = match Content::on_disk(root, path) {
                Ok(found) => reverse_all(repository, &mut blobs, path, history, found)?,
                Err(error) => Err(error.to_string()),
            };
            match outcome {
                Err(why) => conflicts.push(PathNote::new(path, why)),
                Ok((change, _)) if change.old == change.new => {}
                Ok((change, merged)) => {
                    let action = match (&change.old, &change.new) {
                        (None, _) => Restoration::Recreate,
                        (_, None) => Restoration::Delete,
                        _ => Restoration::Restore,
                    };
                    undo.files.push(RestoredFile { path: path.into(), action, merged });
                    undo.permissions.extend(history[0].1.old_permissions.map(|bits| (path.into(), bits)));
                    changes.push(change);
                }
            }
            undo.reversed.extend(history.iter().map(|(step, _)| (step.to_string(), path.into())));
        }
        conflicts.extend(obstacles(root, &changes)?);
        let step = Step {
            id: id.into(),
            root: selection.root.clone(),
            turn: selection.turn,
            began_at: clock::now(),
            ended_at: clock::now(),
            changes,
            left_out: Vec::new(),
            warnings: Vec::new(),
            undo: Some(undo),
        };
        Ok(Self { step, conflicts })
    }
}

/// The change from the file as it was `found` to the file without `history`, and whether that took a merge.
/// The inner error is a conflict.
fn reverse_all(
    repository: &Repository,
    blobs: &mut Blobs,
    path: &str,
    history: &[(&str, &Change)],
    found: Option<(Content, u32)>,
) -> Result<Result<(Change, bool), String>> {
    let (current, old_permissions) = found.unzip();
    let (mut wanted, mut merged) = (current.clone(), false);
    for (_, change) in history.iter().rev() {
        let (old, new) = (Content::of(blobs, change.old.as_ref())?, Content::of(blobs, change.new.as_ref())?);
        if wanted == new || wanted == old {
            wanted = old;
            continue;
        }
        match merge_one(old, new, wanted) {
            Ok(content) => (wanted, merged) = (Some(content), true),
            Err(why) => return Ok(Err(why.into())),
        }
    }
    // Most contents are stored already, and storing one takes a process.
    let mut store = |content: Option<Content>, likely: Option<&Entry>| -> Result<Option<Entry>> {
        let Some(Content { mode, bytes }) = content else { return Ok(None) };
        Ok(Some(match likely {
            Some(entry) if blobs.read(&entry.blob)? == bytes => Entry { mode, blob: entry.blob.clone() },
            _ => Entry { mode, blob: repository.store_blob(&bytes)? },
        }))
    };
    let old = store(current, history.last().and_then(|(_, change)| change.new.as_ref()))?;
    let new = store(wanted, history.first().and_then(|(_, change)| change.old.as_ref()))?;
    Ok(Ok((Change { path: path.into(), old, new, old_permissions }, merged)))
}

fn merge_one(old: Option<Content>, new: Option<Content>, later: Option<Content>) -> Result<Content, &'static str> {
    let later = later.ok_or("it was deleted since")?;
    let new = new.ok_or("another file has taken its place")?;
    let old = old.ok_or("undo would delete it, and it was edited since")?;
    if [&old, &new, &later].iter().any(|content| content.is_symlink()) {
        return Err("it was changed since");
    }
    let bytes = if later.bytes == new.bytes {
        old.bytes
    } else if old.bytes == new.bytes || old.bytes == later.bytes {
        later.bytes
    } else {
        let merged = merge::reverse(&old.bytes, &new.bytes, &later.bytes);
        (!merged.has_collision).then_some(merged.content).ok_or("the same lines were edited since")?
    };
    Ok(Content { mode: if later.mode == new.mode { old.mode } else { later.mode }, bytes })
}

/// Files that cannot be written: their folder is read-only, or something that the undo does not delete is in the way.
fn obstacles(root: &Path, changes: &[Change]) -> Result<Vec<PathNote>> {
    fn empties(root: &Path, folder: &str, deleted: &HashSet<&str>) -> bool {
        std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten().all(|entry| {
            let path = format!("{folder}/{}", entry.file_name().display());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder { empties(root, &path, deleted) } else { deleted.contains(path.as_str()) }
        })
    }
    let deleted = HashSet::from_iter(changes.iter().filter(|change| change.new.is_none()).map(|change| &*change.path));
    let (mut folders, mut notes) = (Folders::new(root), Vec::new());
    for path in changes.iter().filter(|change| change.old.is_none()).map(|change| &change.path) {
        match folders.blocker(path)? {
            Some(file) if !deleted.contains(file) => notes.push(PathNote::new(path, format!("{file} is not a folder"))),
            None if !empties(root, path, &deleted) => notes.push(PathNote::new(path, "a folder has taken its place")),
            _ => {}
        }
    }
    for Change { path, .. } in changes {
        let file = root.join(path);
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(root);
        if rustix::fs::access(folder, Access::WRITE_OK).is_err() {
            notes.push(PathNote::new(path, "its folder is read-only"));
        }
    }
    Ok(notes)
}
