//! What ripgrep's ignore files surely hide, and what they may bring back.

use std::path::{Path, PathBuf};

use super::credentials::small_file;
use super::glob::{may_match, surely_matches};

#[derive(Clone, Default)]
pub struct Ignores {
    /// Patterns of `.gitignore` files, each with its folder.
    hiding: Vec<(PathBuf, String)>,
    /// The `!` patterns of every kind of ignore file. They also bring back hidden files.
    showing: Vec<String>,
    is_in_repository: bool,
}

impl Ignores {
    /// Those of the folders above `folder`.
    pub fn above(folder: &Path) -> Self {
        let mut ignores = Self::default();
        let folders: Vec<_> = folder.ancestors().skip(1).collect();
        folders.into_iter().rev().for_each(|folder| ignores.enter(folder, |name| folder.join(name).exists()));
        // ripgrep before version 15 matches these against the wrong path.
        ignores.hiding.retain(|(_, pattern)| !pattern.trim_start_matches("**/").trim_end_matches('/').contains('/'));
        ignores
    }

    pub fn is_changed_by(name: &str) -> bool {
        [".git", ".gitignore", ".ignore", ".rgignore"].contains(&name)
    }

    /// Adds the ignore files of `folder`. `has` says whether it has an entry of some name.
    pub fn enter(&mut self, folder: &Path, has: impl Fn(&str) -> bool) {
        // A repository's patterns stop at a nested one.
        if has(".git") {
            self.hiding.clear();
            self.is_in_repository = true;
        }
        for (entry, file) in [(".gitignore", ""), (".ignore", ""), (".rgignore", ""), (".git", ".git/info/exclude")] {
            let path = folder.join(if file.is_empty() { entry } else { file });
            if !has(entry) || !path.exists() {
                continue;
            }
            // ripgrep stops reading at a line that is not UTF-8.
            let text = small_file(&path).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
            for line in text.as_deref().unwrap_or("!*").lines() {
                match line.trim_start_matches('\u{feff}').strip_prefix('!') {
                    Some(pattern) => self.showing.push(last_component(pattern.trim_end()).into()),
                    None if entry == ".gitignore" && self.is_in_repository && !line.starts_with('#') => {
                        self.hiding.push((folder.to_owned(), line.into()));
                    }
                    None => {}
                }
            }
        }
    }

    pub fn may_show(&self, name: &str) -> bool {
        self.showing.iter().any(|pattern| may_match(pattern, name))
    }

    pub fn surely_hides(&self, path: &Path, name: &str, is_folder: bool) -> bool {
        let matches = |(folder, pattern): &(PathBuf, String)| {
            let pattern = pattern.strip_suffix('/').filter(|_| is_folder).unwrap_or(pattern);
            let anywhere = pattern.strip_prefix("**/").unwrap_or(pattern);
            if !anywhere.contains('/') {
                return surely_matches(anywhere, name);
            }
            let relative = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            surely_matches(pattern.strip_prefix('/').unwrap_or(pattern), &relative)
        };
        self.hiding.iter().any(matches)
    }
}

/// The part of a pattern that must match a file's own name.
pub fn last_component(pattern: &str) -> &str {
    let (folders, name) = pattern.trim_end_matches('/').rsplit_once('/').unwrap_or(("", pattern.trim_end_matches('/')));
    if folders.contains(['{', '[']) { "*" } else { name }
}
