//! What a session changed in its project, as its checkpoints show it. Paths are relative to the project's root.

use serde::{Deserialize, Serialize};

use crate::clock::Millis;

/// Shown with every undo.
pub const UNDO_NOTE: &str = "Undo restores files only. It does not take back a commit, a push, a database change \
    or anything else that a command did.";

/// The largest file that a viewer is sent, whole or as a diff.
pub const MAX_VIEWED_BYTES: usize = 4 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Turns {
    pub root: Option<String>,
    /// Why the session has no checkpoints.
    pub unavailable: Option<String>,
    pub turns: Vec<TurnChanges>,
    /// The newest undo that can be taken back.
    pub undo: Option<PastUndo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Counted from 1.
    pub turn: usize,
    /// The event that opened the turn.
    pub seq: i64,
    /// The event that closed it.
    pub last_seq: Option<i64>,
    pub at: Millis,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TurnChanges {
    #[serde(flatten)]
    pub turn: Turn,
    pub open: bool,
    /// `None` while the turn is open.
    pub files: Option<usize>,
    pub undone: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PastUndo {
    pub id: String,
    pub turn: usize,
    pub path: Option<String>,
    pub at: Millis,
}

/// The net change of a session or a turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diff {
    pub files: Vec<ChangedFile>,
    pub left_out: Vec<PathNote>,
    /// Reasons why some of these changes may not be the agent's.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    /// The old path of a renamed file.
    pub from: Option<String>,
    pub status: Status,
    pub added: u64,
    pub removed: u64,
    pub binary: bool,
    /// Git's mode, such as `100755`. `None` where the file is absent.
    pub old_mode: Option<String>,
    pub new_mode: Option<String>,
    /// Changes whenever this file's diff does.
    pub version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Added,
    Changed,
    Deleted,
    Renamed,
}

/// A changed file with both of its texts. A text is empty where the file is absent or binary.
#[derive(Debug, Serialize, Deserialize)]
pub struct FileVersions {
    pub file: ChangedFile,
    pub old: String,
    pub new: String,
}

/// A file that was left out or is in conflict, and the reason. A folder's path ends in `/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PathNote {
    pub path: String,
    pub why: String,
}

impl PathNote {
    pub fn new(path: impl Into<String>, why: impl Into<String>) -> Self {
        Self { path: path.into(), why: why.into() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ProjectFile {
    pub path: String,
    pub bytes: usize,
    pub binary: bool,
    pub text: Option<String>,
}

/// What to undo. The default is the last turn that has changes left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UndoChoice {
    /// This turn and the later ones.
    pub turn: Option<usize>,
    /// Only this file.
    pub path: Option<String>,
    /// The id of an undo to take back.
    pub undo: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct UndoPreview {
    pub turn: Option<usize>,
    pub files: Vec<RestoredFile>,
    pub conflicts: Vec<PathNote>,
    pub left_out: Vec<PathNote>,
    pub warnings: Vec<String>,
    /// Why it cannot be done now.
    pub refusal: Option<String>,
    /// A digest of what would be written.
    pub plan: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct UndoRequest {
    /// A repeated id is carried out once.
    pub id: String,
    #[serde(flatten)]
    pub choice: UndoChoice,
    /// The preview's `plan`, to refuse if the files have changed since.
    pub plan: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RestoredFile {
    pub path: String,
    pub action: Restoration,
    /// Later edits to the file are kept.
    pub merged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Restoration {
    Restore,
    Delete,
    Recreate,
}

/// Git's test: a NUL byte near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content.iter().take(8000).any(|byte| *byte == 0)
}
