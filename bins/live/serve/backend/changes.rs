//! Diffs and undo, from this machine's checkpoints. They run git, so they do not use the pool's few connections.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_api::backend::Changes;
use live_checkpoints::{Comparison, History};
use live_model::changes::{Diff, FileVersions, ProjectFile, RestoredFile, Turns, UndoChoice, UndoPreview, UndoRequest};
use live_model::session::Session;
use live_os::sync::locked;

use crate::serve::app::App;
use crate::serve::pool;

/// A page asks for each file right after the list, and each would otherwise cost a checkpoint.
const REUSE_FOR: Duration = Duration::from_secs(5);

/// A session, its last event and a turn.
type Key = (String, i64, Option<usize>);

static LAST_COMPARISON: Mutex<Option<(Key, Instant, Arc<Comparison>)>> = Mutex::new(None);

fn key(session: &Session, turn: Option<usize>) -> Key {
    (session.id.clone(), session.last_seq, turn)
}

fn compare(app: &App, session: &Session, turn: Option<usize>) -> Result<Arc<Comparison>> {
    let comparison = Arc::new(Comparison::of(&History::of(&pool::open(&app.home)?, &session.id)?, turn)?);
    *locked(&LAST_COMPARISON) = Some((key(session, turn), Instant::now(), Arc::clone(&comparison)));
    Ok(comparison)
}

impl Changes for App {
    fn turns(&self, session: &Session) -> Result<Turns> {
        live_checkpoints::turns(&pool::open(&self.home)?, &session.id)
    }

    fn diff(&self, session: &Session, turn: Option<usize>) -> Result<Diff> {
        Ok(compare(self, session, turn)?.diff.clone())
    }

    fn file_versions(&self, session: &Session, turn: Option<usize>, path: &str) -> Result<FileVersions> {
        let last = locked(&LAST_COMPARISON).clone();
        match last.filter(|(made_for, at, _)| *made_for == key(session, turn) && at.elapsed() < REUSE_FOR) {
            Some((_, _, comparison)) => comparison.versions(path),
            None => compare(self, session, turn)?.versions(path),
        }
    }

    fn project_file(&self, session: &Session, path: &str) -> Result<ProjectFile> {
        live_checkpoints::read_project_file(&self.home, session, path)
    }

    fn preview_undo(&self, session: &Session, choice: &UndoChoice) -> Result<UndoPreview> {
        live_checkpoints::preview_undo(&pool::open(&self.home)?, &session.id, choice)
    }

    fn undo(&self, session: &Session, request: &UndoRequest) -> Result<(String, Vec<RestoredFile>)> {
        live_checkpoints::undo(&pool::open(&self.home)?, &session.id, request)
    }
}
