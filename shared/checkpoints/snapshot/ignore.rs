//! Which files the user's git ignores. Ours reads `.gitignore` by itself, and needs a copy of the other rules.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use live_os::env;
use serde::{Deserialize, Serialize};

use super::index::{Index, Listing};
use super::{covers, stamp, write_if_changed};
use crate::git::{self, Run};
use crate::repository::Repository;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The global file of rules, then the repository's, which outranks it.
    files: Vec<PathBuf>,
    user_index: PathBuf,
    /// The stamp of the user's index when `tracked` was read from it.
    user_index_stamp: String,
    /// Files that match a rule, but that the user's repository tracks all the same.
    tracked: BTreeSet<String>,
    /// The rules have changed since our index was last checked against them.
    changed: bool,
}

impl Rules {
    pub fn refresh(&mut self, repository: &Repository, reads_settings: bool) -> Result<()> {
        let root = &repository.root;
        if reads_settings || self.files.is_empty() {
            self.files = global_rules(root).into_iter().chain([git_path(root, "info/exclude")]).collect();
            self.user_index = git_path(root, "index");
        }
        let mut rules = Vec::new();
        for text in self.files.iter().filter_map(|file| fs::read(file).ok()) {
            rules.extend(text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&text));
            rules.push(b'\n');
        }
        self.changed |= write_if_changed(repository, "info/exclude", &rules)?;
        if fs::metadata(&self.user_index).map(|found| stamp(&found)).unwrap_or_default() != self.user_index_stamp {
            self.read_tracked(root);
        }
        Ok(())
    }

    fn read_tracked(&mut self, root: &Path) {
        self.user_index_stamp = fs::metadata(&self.user_index).map(|found| stamp(&found)).unwrap_or_default();
        // A repository that git refuses, such as another user's, counts as a plain folder.
        let listed = git::in_project(root).and_then(|mut git| ignored_in_index(&mut git));
        let tracked = listed.ok().filter(|_| !self.user_index_stamp.is_empty()).unwrap_or_default();
        self.changed |= !self.tracked.is_subset(&tracked);
        self.tracked = tracked;
    }

    /// Adds the tracked files that our index lacks because a rule matches them.
    pub fn add_tracked(&mut self, listing: &mut Listing) {
        let mut listed = listing.new.iter().chain(&listing.changed).chain(&listing.gone);
        self.changed |= listed.any(|path| path.rsplit('/').next() == Some(".gitignore"));
        let missing = self.tracked.iter().filter(|path| covers(&listing.ignored, path));
        listing.new.extend(missing.cloned());
    }

    /// Lists as gone the files of our index that have become ignored.
    pub fn drop_ignored(&mut self, root: &Path, index: &Index, listing: &mut Listing) -> Result<()> {
        if !std::mem::take(&mut self.changed) || index.count() == 0 {
            return Ok(());
        }
        self.read_tracked(root);
        for path in ignored_in_index(&mut index.git()?)?.difference(&self.tracked) {
            listing.changed.remove(path);
            listing.gone.insert(path.clone());
            listing.ignored.insert(path.clone());
        }
        Ok(())
    }
}

fn ignored_in_index(git: &mut std::process::Command) -> Result<BTreeSet<String>> {
    let listed = git.args(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).bytes(b"")?;
    Ok(git::text_fields(&listed).collect())
}

fn global_rules(root: &Path) -> Option<PathBuf> {
    let named = git::in_project(root).and_then(|mut git| git.args(["config", "--path", "core.excludesFile"]).line(b""));
    let usual = || env::text("XDG_CONFIG_HOME").map(PathBuf::from).or(Some(env::user_home().ok()?.join(".config")));
    named.ok().map(|path| root.join(path)).or_else(|| Some(usual()?.join("git/ignore")))
}

/// A file of the user's repository. In a worktree or submodule, `.git` is a file that says where that is.
fn git_path(root: &Path, name: &str) -> PathBuf {
    let ask = || git::in_project(root).ok()?.args(["rev-parse", "--git-path", name]).line(b"").ok();
    root.join(root.join(".git").is_file().then(ask).flatten().unwrap_or_else(|| format!(".git/{name}")))
}
