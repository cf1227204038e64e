//! What a session changed in its project, and taking it back.

use anyhow::Result;
use live_model::changes::{Diff, FileVersions, ProjectFile, RestoredFile, Turns, UndoChoice, UndoPreview, UndoRequest};
use live_model::session::Session;

/// Nothing here is masked: the API does that for guests. `turn` is `None` for the whole session.
pub trait Changes {
    fn turns(&self, session: &Session) -> Result<Turns>;

    fn diff(&self, session: &Session, turn: Option<usize>) -> Result<Diff>;

    fn file_versions(&self, session: &Session, turn: Option<usize>, path: &str) -> Result<FileVersions>;

    /// Fails with `Refusal::Forbidden` for a path that leads out of the project.
    fn project_file(&self, session: &Session, path: &str) -> Result<ProjectFile>;

    fn preview_undo(&self, session: &Session, choice: &UndoChoice) -> Result<UndoPreview>;

    /// Returns the undo's id, which is an earlier one's if this finished an undo that was cut short.
    fn undo(&self, session: &Session, request: &UndoRequest) -> Result<(String, Vec<RestoredFile>)>;
}
