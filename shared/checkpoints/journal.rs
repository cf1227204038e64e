//! A session's journal: its turns and its steps, as files in the state folder. Each file is replaced in one step.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use live_model::changes::{PathNote, RestoredFile, Turn, UndoChoice};
use live_model::clock::Millis;
use live_model::update::Update;
use live_os::home::Home;
use live_store::Store;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::json_file::{read_json, write_json};
use crate::snapshot::Checkpoint;

/// A stretch in which the agent worked and changed something, or an undo.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub root: String,
    /// The agent's turn, or the first turn that an undo took back.
    pub turn: usize,
    pub began_at: Millis,
    pub ended_at: Millis,
    pub changes: Vec<Change>,
    pub left_out: Vec<PathNote>,
    pub warnings: Vec<String>,
    pub undo: Option<Undo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    pub choice: UndoChoice,
    /// The changes that it reversed, each as a step's id and a path.
    pub reversed: Vec<(String, String)>,
    pub files: Vec<RestoredFile>,
    /// When the first of those changes began. An older folder is not removed with its last file.
    pub since: Millis,
    /// The permissions for those of the restored files that had unusual ones.
    pub permissions: BTreeMap<String, u32>,
}

/// A stretch of the agent's work that has its first checkpoint, and not yet its last.
#[derive(Debug, Serialize, Deserialize)]
pub struct Span {
    pub id: String,
    pub root: String,
    pub turn: usize,
    pub began_at: Millis,
    /// The session's last event at that time.
    pub seq: i64,
    pub before: Checkpoint,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnList {
    pub turns: Vec<Turn>,
    /// The last event that has been taken into account.
    pub read_to: i64,
}

pub struct Journal {
    pub session: String,
    dir: PathBuf,
}

/// One optional file of a journal.
pub struct Slot<T>(PathBuf, std::marker::PhantomData<T>);

pub fn all_journals(home: &Home) -> PathBuf {
    home.join("checkpoints/sessions")
}

impl Journal {
    pub fn of(home: &Home, session: &str) -> Self {
        Self { session: session.into(), dir: all_journals(home).join(session) }
    }

    fn slot<T>(&self, name: &str) -> Slot<T> {
        Slot(self.dir.join(name), std::marker::PhantomData)
    }

    pub fn turns(&self) -> Slot<TurnList> {
        self.slot("turns.json")
    }

    /// Why the session's last run took no checkpoints.
    pub fn unavailable(&self) -> Slot<String> {
        self.slot("unavailable.json")
    }

    pub fn span(&self) -> Slot<Span> {
        self.slot("span.json")
    }

    /// An undo that has begun to write files.
    pub fn pending(&self) -> Slot<Step> {
        self.slot("pending.json")
    }

    fn step_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.dir.join("steps")).into_iter().flatten().flatten();
        let mut files = Vec::from_iter(entries.map(|entry| entry.path()).filter(|path| path.extension().is_some()));
        files.sort();
        files
    }

    /// Oldest first.
    pub fn steps(&self) -> Result<Vec<Step>> {
        self.step_files().iter().filter_map(|file| read_json(file).transpose()).collect()
    }

    /// The steps that ended at `moment` or later, newest first.
    pub fn steps_since(&self, moment: Millis) -> Vec<Step> {
        let newest_first = self.step_files().into_iter().rev().filter_map(|file| read_json::<Step>(&file).ok()?);
        newest_first.take_while(|step| step.ended_at >= moment).collect()
    }

    /// Adds a step unless it is there already, and tells the session's viewers.
    pub fn add(&self, store: &Store, step: &Step) -> Result<()> {
        let (files, ending) = (self.step_files(), format!("-{}.json", step.id));
        let is_ours = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy()[8..] == ending);
        let is_new = !files.iter().any(is_ours);
        if is_new {
            write_json(&self.dir.join(format!("steps/{:08}{ending}", files.len())), step)?;
        }
        let update = Update { checkpoint: Some((files.len() + usize::from(is_new)) as u64), ..Update::default() };
        store.record(&self.session, vec![update.into()])
    }
}

impl<T: Serialize + DeserializeOwned> Slot<T> {
    pub fn read(&self) -> Result<Option<T>> {
        read_json(&self.0)
    }

    pub fn write(&self, value: &T) -> Result<()> {
        write_json(&self.0, value)
    }

    pub fn is_filled(&self) -> bool {
        self.0.exists()
    }

    pub fn clear(&self) -> Result<()> {
        match fs::remove_file(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", self.0.display())),
        }
    }
}
