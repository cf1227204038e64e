//! The permission rules that a user has in an agent's own settings, for `live rules import`.

use std::path::PathBuf;

use live_model::pattern::{List, Pattern};

/// The rules of one file.
pub struct Allowlist {
    pub file: PathBuf,
    /// It is a project's file, and not the user's own.
    pub is_of_project: bool,
    /// The ask and deny rules come too, since an allow may be safe only beside them.
    pub patterns: Vec<(List, Pattern)>,
    /// The rules that no pattern can express.
    pub skipped: Vec<String>,
}

impl Allowlist {
    pub fn new(file: PathBuf, is_of_project: bool) -> Self {
        Self { file, is_of_project, patterns: Vec::new(), skipped: Vec::new() }
    }

    pub fn add(&mut self, list: List, pattern: &str) {
        match pattern.parse() {
            Ok(pattern) => self.patterns.push((list, pattern)),
            Err(_) => self.skipped.push(format!("{} {pattern}", list.name())),
        }
    }

    /// Adds the commands that start with these words. A `*` among them would turn into a wildcard.
    pub fn add_prefix(&mut self, list: List, words: &[&str]) {
        match shlex::try_join(words.iter().copied()) {
            Ok(start) if !start.is_empty() && !start.contains('*') => self.add(list, &format!("Bash({start} *)")),
            _ => self.skipped.push(format!("{} {}", list.name(), words.join(" "))),
        }
    }
}
