//! The net change of a session or a turn.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use anyhow::{Context, Result};
use live_model::changes::{ChangedFile, Diff, FileVersions, Status};
use live_model::refusal::Refusal;
use live_model::text;

use crate::change::{self, Change, Entry};
use crate::git::{self, Run};
use crate::history::History;
use crate::journal::Step;
use crate::repository::{Blobs, Repository};
use crate::{file, merge, span};

#[derive(Default)]
pub struct Comparison {
    pub diff: Diff,
    /// For each of the diff's files.
    changes: Vec<Change>,
    /// Two trees that hold only the changed files. `None` if there are none.
    trees: Option<(Repository, [String; 2])>,
}

impl Comparison {
    /// While the agent works, this takes a checkpoint to compare with.
    pub fn of(history: &History, turn: Option<usize>) -> Result<Self> {
        history.check_turn(turn)?;
        let Some(root) = history.root(turn) else { return Ok(Self::default()) };
        let repository = history.repository(&root);
        let open = history.span.as_ref().filter(|span| turn.is_none_or(|turn| turn == span.turn));
        let open = open.map(|span| {
            let _lock = repository.lock()?;
            span::so_far(history.store, &history.session.id, &repository, span)
        });
        let open = open.transpose()?;
        let is_chosen = |step: &&Step| turn.is_none_or(|turn| step.turn == turn && step.undo.is_none());
        let (steps, elsewhere): (Vec<_>, Vec<_>) =
            history.steps.iter().chain(&open).filter(is_chosen).partition(|step| step.root == root);

        let left_out = BTreeMap::from_iter(steps.iter().flat_map(|step| &step.left_out).map(|note| (&note.path, note)));
        let mut warnings = BTreeSet::from_iter(steps.iter().flat_map(|step| step.warnings.iter().cloned()));
        warnings.extend(
            elsewhere
                .iter()
                .map(|step| format!("Turn {} changed files in another checkout, which are not shown here.", step.turn)),
        );
        let mut comparison = Self::default();
        comparison.diff.left_out = left_out.into_values().cloned().collect();
        comparison.diff.warnings = warnings.into_iter().collect();
        let mut net = net_changes(&repository, &steps)?;
        if turn.is_none() {
            let standing = standing_paths(history, &steps);
            net.retain(|change| standing.contains(change.path.as_str()));
        }
        if !net.is_empty() {
            let tree = |side: fn(&Change) -> Option<&Entry>| {
                repository.store_tree(net.iter().filter_map(|change| Some((change.path.as_str(), side(change)?))))
            };
            let trees = [tree(|change| change.old.as_ref())?, tree(|change| change.new.as_ref())?];
            comparison.trees = Some((repository, trees));
            comparison.list_files(steps.iter().find(|step| step.undo.is_none()).map_or("", |step| &step.id))?;
        }
        Ok(comparison)
    }

    fn diff_tree(&self, format: &[&str]) -> Result<Option<File>> {
        let Some((repository, trees)) = &self.trees else { return Ok(None) };
        repository.git()?.args(["diff-tree", "-r", "-M"]).args(format).args(trees).to_file(b"").map(Some)
    }

    /// `salt` is unknown to guests, so they cannot test guesses of a masked line against a file's `version`.
    fn list_files(&mut self, salt: &str) -> Result<()> {
        let Some(output) = self.diff_tree(&["-z", "--raw", "--numstat"])? else { return Ok(()) };
        let output = std::io::read_to_string(output)?;
        let (mut fields, mut raw) = (git::text_fields(output.as_bytes()).peekable(), Vec::new());
        while let Some(header) = fields.next_if(|field| field.starts_with(':')) {
            raw.push(change::parse_raw(&header, &mut fields)?);
        }
        for (change, from) in raw {
            let counts = fields.next().context("git's output was cut short")?;
            // A rename's counts are followed by its two paths. A binary file has dashes for counts.
            fields.by_ref().take(if from.is_some() { 2 } else { 0 }).for_each(drop);
            let mut counts = counts.split('\t').map(|count| count.parse::<u64>().ok());
            let (added, removed) = (counts.next().flatten(), counts.next().flatten());
            self.diff.files.push(ChangedFile {
                path: change.path.clone(),
                status: match (&change.old, &change.new) {
                    _ if from.is_some() => Status::Renamed,
                    (None, _) => Status::Added,
                    (_, None) => Status::Deleted,
                    _ => Status::Changed,
                },
                from,
                added: added.unwrap_or(0),
                removed: removed.unwrap_or(0),
                binary: added.is_none(),
                old_mode: change.old.as_ref().map(|entry| entry.mode.clone()),
                new_mode: change.new.as_ref().map(|entry| entry.mode.clone()),
                version: text::digest(format!("{:?}", (salt, &change.old, &change.new)))[..12].into(),
            });
            self.changes.push(change);
        }
        Ok(())
    }

    /// A patch that `git apply` takes from the project's root. `None` if nothing changed.
    pub fn patch(&self) -> Result<Option<File>> {
        self.diff_tree(&["--patch", "--binary"])
    }

    pub fn versions(&self, path: &str) -> Result<FileVersions> {
        let found = self.diff.files.iter().zip(&self.changes).find(|(file, _)| file.path == path);
        let unknown = || Refusal::Unknown(format!("{path} is not among these changes"));
        let ((file, change), (repository, _)) = found.zip(self.trees.as_ref()).ok_or_else(unknown)?;
        let mut blobs = repository.blobs()?;
        let mut text = |entry: &Option<Entry>| -> Result<String> {
            let Some(entry) = entry.as_ref().filter(|_| !file.binary) else { return Ok(String::new()) };
            let content = blobs.read(&entry.blob)?;
            file::check_viewable(path, &content).map(|()| String::from_utf8_lossy(&content).into())
        };
        Ok(FileVersions { file: file.clone(), old: text(&change.old)?, new: text(&change.new)? })
    }
}

/// The files that still hold a change of the agent's. Whatever differs in the others is the person's own.
fn standing_paths<'a>(history: &History, steps: &[&'a Step]) -> BTreeSet<&'a str> {
    let (reversed, own) = (history.reversed(), steps.iter().filter(|step| step.undo.is_none()));
    let changes = own.flat_map(|step| step.changes.iter().map(|change| (step.id.as_str(), change.path.as_str())));
    changes.filter(|change| !reversed.contains(change)).map(|(_, path)| path).collect()
}

/// Joins each file's changes into one. What the person did between two steps goes into its old side too.
fn net_changes(repository: &Repository, steps: &[&Step]) -> Result<Vec<Change>> {
    let (mut net, mut blobs) = (BTreeMap::<&str, Change>::new(), repository.blobs()?);
    for change in steps.iter().flat_map(|step| &step.changes) {
        let old = match net.get(change.path.as_str()) {
            None => change.old.clone(),
            Some(earlier) if earlier.new == change.old => earlier.old.clone(),
            Some(earlier) => without(repository, &mut blobs, earlier, change.old.as_ref())?,
        };
        net.insert(&change.path, Change { old, ..change.clone() });
    }
    Ok(net.into_values().filter(|change| change.old != change.new).collect())
}

/// The person's version of a file, without as much of the agent's `earlier` change as can be told apart.
fn without(
    repository: &Repository,
    blobs: &mut Blobs,
    earlier: &Change,
    edited: Option<&Entry>,
) -> Result<Option<Entry>> {
    let (Some(new), Some(edited)) = (&earlier.new, edited) else { return Ok(edited.cloned()) };
    if earlier.old.iter().chain([new, edited]).any(Entry::is_symlink) {
        return Ok(Some(edited.clone()));
    }
    let old = earlier.old.as_ref().map(|old| blobs.read(&old.blob)).transpose()?.unwrap_or_default();
    let merged = merge::reverse(&old, &blobs.read(&new.blob)?, &blobs.read(&edited.blob)?);
    let mode = &earlier.old.as_ref().filter(|_| edited.mode == new.mode).unwrap_or(edited).mode;
    Ok(Some(Entry { mode: mode.clone(), blob: repository.store_blob(&merged.content)? }))
}
