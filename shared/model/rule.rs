//! The rules that "Always allow" makes, as they are stored. `live_policy::rules` says what each covers.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::pattern::{List, Pattern};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Rule {
    Command {
        command: String,
        cwd: PathBuf,
        unsandboxed: bool,
    },
    EditFiles {
        paths: Vec<PathBuf>,
    },
    ReadsInside {
        project: PathBuf,
    },
    /// One tool with one input, known by its digest.
    SameInput {
        tool: String,
        digest: String,
        cwd: PathBuf,
    },
    // The wider rules, which a person has to choose.
    CommandsStarting {
        words: Vec<String>,
        project: PathBuf,
    },
    EditsInside {
        project: PathBuf,
    },
    AnyInput {
        tool: String,
    },
    /// Made by `live rules add`. It is matched with the patterns of policy files.
    Pattern {
        list: List,
        pattern: Pattern,
    },
    /// One simple command with exactly these words, as any part of a command.
    Words {
        words: Vec<String>,
        cwd: PathBuf,
    },
    /// A group of known programs, such as those that test and build.
    CommandKind {
        kind: String,
        project: PathBuf,
    },
    /// Reads of a file or folder, by a tool or a proven command.
    ReadsOf {
        folder: PathBuf,
    },
    Domain {
        host: String,
    },
    /// The rules for several parts of one command. Each also holds alone.
    All {
        rules: Vec<Rule>,
    },
}

impl Rule {
    /// The rules that this one consists of.
    pub fn members(&self) -> &[Rule] {
        if let Self::All { rules } = self { rules } else { std::slice::from_ref(self) }
    }

    fn move_paths(&mut self, from: &Path, to: &Path) {
        let paths = match self {
            Self::Command { cwd: path, .. }
            | Self::SameInput { cwd: path, .. }
            | Self::Words { cwd: path, .. }
            | Self::ReadsOf { folder: path }
            | Self::ReadsInside { project: path }
            | Self::EditsInside { project: path }
            | Self::CommandKind { project: path, .. }
            | Self::CommandsStarting { project: path, .. } => std::slice::from_mut(path),
            Self::EditFiles { paths } => paths,
            Self::All { rules } => return rules.iter_mut().for_each(|rule| rule.move_paths(from, to)),
            _ => &mut [],
        };
        for path in paths {
            if let Ok(inside) = path.strip_prefix(from) {
                *path = to.iter().chain(inside).collect();
            }
        }
    }
}

/// A rule that a request offers to make, with the words that are shown for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub label: String,
    pub rule: Rule,
}

impl Offer {
    /// The same rule for another checkout of the repository: each path inside `from` gets its place inside `to`.
    pub fn moved(mut self, from: &Path, to: &Path) -> Self {
        self.rule.move_paths(from, to);
        Self { label: self.label.replace(&*from.to_string_lossy(), &to.to_string_lossy()), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Session,
    Project,
    Everywhere,
}

impl Scope {
    /// Completes "This holds …".
    pub fn extent(self) -> &'static str {
        match self {
            Self::Session => "for this session",
            Self::Project => "for this project",
            Self::Everywhere => "everywhere",
        }
    }
}

/// A rule that is in force, with who made it and when.
#[derive(Clone, Debug, Serialize)]
pub struct StoredRule {
    pub id: String,
    /// With neither `session` nor `project`, the rule holds everywhere.
    pub session: Option<String>,
    pub project: Option<String>,
    pub label: String,
    pub rule: Rule,
    pub by: String,
    /// The id of the person named in `by`.
    pub by_id: String,
    pub at: crate::clock::Millis,
    /// When it last settled a call.
    pub used_at: Option<crate::clock::Millis>,
}
