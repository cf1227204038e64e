//! One file's change between two trees.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub const REGULAR: &str = "100644";
pub const EXECUTABLE: &str = "100755";
pub const SYMLINK: &str = "120000";

/// One version of a file, as git names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: String,
    pub blob: String,
}

impl Entry {
    pub fn is_symlink(&self) -> bool {
        self.mode == SYMLINK
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    /// `None` where the file is absent.
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// The old file's permissions, if they were not the usual ones. Git keeps only the executable bit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_permissions: Option<u32>,
}

impl Change {
    pub fn blobs(&self) -> impl Iterator<Item = &str> {
        self.old.iter().chain(&self.new).map(|entry| entry.blob.as_str())
    }
}

/// Reads one record of `git diff-tree --raw -z`, whose first field is `header`. A rename also has its old path.
pub fn parse_raw(header: &str, fields: &mut impl Iterator<Item = String>) -> Result<(Change, Option<String>)> {
    let words = Vec::from_iter(header.trim_start_matches(':').split(' '));
    let [old_mode, new_mode, old_blob, new_blob, status] = words[..] else { anyhow::bail!("git printed {header:?}") };
    let entry = |mode: &str, blob: &str| (mode != "000000").then(|| Entry { mode: mode.into(), blob: blob.into() });
    let from = if status.starts_with('R') { fields.next() } else { None };
    let path = fields.next().context("git's output was cut short")?;
    Ok((Change { path, old: entry(old_mode, old_blob), new: entry(new_mode, new_blob), old_permissions: None }, from))
}
