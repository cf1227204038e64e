//! A list of files that one command hands to another.

use std::path::PathBuf;

use super::glob::{is_plain, may_match};
use super::{Check, Checked};

const MAX_LISTED: usize = 20_000;

/// At most the files that a command prints the names of.
#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    pub cwd: PathBuf,
    /// The paths that are listed, with all below them if `descends`.
    pub roots: Vec<String>,
    pub descends: bool,
    pub skips_folders: bool,
    /// Patterns that a name must match.
    pub names: Vec<String>,
    pub ends_with_nul: bool,
}

impl Listing {
    /// Fails on a name that the shell or `xargs` would split, expand or take for a flag.
    pub fn paths(&self, check: &mut Check) -> Checked<Vec<String>> {
        if self.cwd != check.cwd {
            return Err("it uses a list of files from another folder".into());
        }
        let mut pending: Vec<_> = self.roots.iter().map(|root| (root.clone(), self.cwd.join(root).is_dir())).collect();
        let mut paths = Vec::new();
        while let Some((path, is_folder)) = pending.pop() {
            if is_folder && self.descends {
                let entries = check.entries(&self.cwd.join(&path))?;
                let folder = path.trim_end_matches('/');
                pending.extend(entries.into_iter().map(|(name, kind)| (format!("{folder}/{name}"), kind.is_dir())));
            }
            let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            if !(is_folder && self.skips_folders) && self.names.iter().all(|pattern| may_match(pattern, name)) {
                if !is_plain(&path) || path.starts_with('-') || paths.len() == MAX_LISTED {
                    return Err("the list of files is too long, or has a name that could be misread".into());
                }
                paths.push(path);
            }
        }
        Ok(paths)
    }
}
