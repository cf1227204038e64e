//! Following a transcript: a JSON Lines file that an agent appends to.
//!
//! Hooks and the keeper both read it, from a cursor that is stored in the same transaction as the events. Every
//! event has a key, so a line that is read twice is stored once. Whatever cannot be read leaves a notice.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::SessionLog;
use live_model::event::NewEvent;
use live_model::text;
use live_os::home;
use live_os::lines::Tail;
use live_store::{Change, Store};

/// A cursor's note is named by this and the transcript's path.
const NOTE_PREFIX: &str = "cursor:";

/// `S` is what an agent's parser carries from one line to the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Cursor<S> {
    /// Counts the saves. The offset cannot order two cursors, because it goes back after a truncation.
    #[serde(default)]
    version: u64,
    offset: u64,
    fingerprint: Option<String>,
    /// The last line was unreadable. Consecutive unreadable lines share one notice.
    #[serde(default)]
    in_gap: bool,
    #[serde(flatten)]
    state: S,
}

/// The state of a parser that needs none.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stateless {}

pub struct Line<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
    /// The file was truncated and is being read from the start, so this line may be an old one.
    pub is_reread: bool,
}

pub struct Follower<S> {
    path: PathBuf,
    cursor: Cursor<S>,
    origin: Origin,
}

/// Where a follower's cursor was found.
#[derive(PartialEq)]
enum Origin {
    Nowhere,
    Log,
    Spool,
}

impl<S: Clone + Default + PartialEq + Serialize + DeserializeOwned> Follower<S> {
    /// Starts at the file's first line.
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), cursor: Cursor::default(), origin: Origin::Nowhere }
    }

    /// Continues where the session stopped reading this file.
    pub fn open(log: SessionLog, path: &Path) -> Self {
        let name = note_name(path);
        let spooled = log.store.and_then(|store| std::fs::read_to_string(spooled_copy(store, log.session, &name)).ok());
        let parse = |json: Option<String>| serde_json::from_str::<Cursor<S>>(&json?).ok();
        let saved = [(parse(spooled), Origin::Spool), (parse(log.note(&name)), Origin::Log)];
        let found = saved.into_iter().filter_map(|(cursor, origin)| Some((cursor?, origin)));
        match found.max_by_key(|(cursor, _)| cursor.version) {
            Some((cursor, origin)) => Self { path: path.to_owned(), cursor, origin },
            None => Self::new(path),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn offset(&self) -> u64 {
        self.cursor.offset
    }

    pub fn state(&self) -> &S {
        &self.cursor.state
    }

    pub fn state_mut(&mut self) -> &mut S {
        &mut self.cursor.state
    }

    /// Whether the session has no cursor in this file yet.
    pub fn is_new(&self) -> bool {
        self.origin == Origin::Nowhere
    }

    /// Whether what was last read is still waiting in the spool.
    pub fn is_spooled(&self) -> bool {
        self.origin == Origin::Spool
    }

    pub fn is_at_end(&self) -> bool {
        size(&self.path) == self.cursor.offset
    }

    /// Skips the history that a resumed conversation brings with it, which ends at `offset`.
    pub fn start_at(mut self, offset: u64, state: S) -> Change {
        // While the log is full, hooks cannot see that the file is followed already, and would skip unread lines.
        if !self.is_spooled() {
            self.cursor = Cursor { version: self.cursor.version, offset, state, ..Cursor::default() };
        }
        self.save()
    }

    /// Skips all that the file holds now.
    pub fn start_at_end(self, state: S) -> Change {
        let end = size(&self.path);
        self.start_at(end, state)
    }

    /// The changes that `parse` makes of the new lines, followed by the cursor if it has moved.
    /// Store them with [`record`].
    pub fn read(&mut self, mut parse: impl FnMut(&mut S, Line, &mut Vec<Change>) -> Result<()>) -> Vec<Change> {
        let before = self.cursor.clone();
        let Cursor { offset, fingerprint, in_gap, state, .. } = &mut self.cursor;
        let mut tail = Tail { path: self.path.clone(), offset: *offset, fingerprint: fingerprint.take() };
        let mut changes = Vec::new();
        let is_reread = tail.rewind_if_truncated();
        if is_reread {
            let text = format!("{} was truncated or rewritten, so events may be missing here", self.path.display());
            changes.push(
                NewEvent::notice(text).once(format!("truncated:{}:{}", self.path.display(), before.version)).into(),
            );
            *in_gap = false;
        }
        loop {
            let mut next_line = tail.offset;
            let result = tail.read(|offset, bytes| {
                next_line = offset + bytes.len() as u64;
                if bytes.trim_ascii().is_empty() {
                    return;
                }
                let error = parse(state, Line { offset, bytes, is_reread }, &mut changes).err();
                let was_in_gap = std::mem::replace(in_gap, error.is_some());
                changes.extend(error.filter(|_| !was_in_gap).map(|error| gap(&self.path, offset, error)));
            });
            let Err(error) = result else { break };
            if !std::mem::replace(in_gap, true) {
                changes.push(gap(&self.path, next_line, &error));
            }
            let skipped_long_line = error.kind() == ErrorKind::InvalidData && tail.offset > next_line;
            if !skipped_long_line {
                break;
            }
        }
        (*offset, *fingerprint) = (tail.offset, tail.fingerprint);
        if self.cursor != before {
            changes.push(self.save());
        }
        changes
    }

    pub fn save(&mut self) -> Change {
        self.cursor.version += 1;
        Change::json_note(note_name(&self.path), &self.cursor)
    }
}

/// Stores changes that may hold cursors, or spools them if the log is locked or full.
///
/// A spooled cursor is not in the log yet, so it is also copied to a file. Without that copy every reader would
/// spool the same lines again, until the spool was full.
pub fn record(store: &Store, session: &str, changes: Vec<Change>) -> Result<()> {
    let cursors = changes.iter().filter_map(|change| match change {
        Change::Note { name, value: Some(cursor) } if name.starts_with(NOTE_PREFIX) => {
            Some((name.clone(), cursor.clone()))
        }
        _ => None,
    });
    let newest: BTreeMap<_, _> = cursors.collect();
    store.record(session, changes)?;
    for (name, cursor) in newest {
        // The folder is gone once the session has ended, and must not come back.
        if store.note(session, &name)?.as_ref() != Some(&cursor) && store.home().session_dir(session).exists() {
            home::replace_file(&spooled_copy(store, session, &name), cursor.as_bytes())?;
        }
    }
    Ok(())
}

/// Carries cursors along with transcripts whose path started with `from`, and now starts with `to`.
pub fn moved(log: SessionLog, from: &Path, to: &Path) -> Vec<Change> {
    let (from, to) = (note_name(from), note_name(to));
    let carry =
        |(name, cursor): (String, String)| [Change::note(name.replacen(&from, &to, 1), cursor), Change::forget(name)];
    log.notes(&from).into_iter().flat_map(carry).collect()
}

/// The transcripts in which the session has a cursor.
pub fn paths(log: SessionLog) -> Vec<PathBuf> {
    log.notes(NOTE_PREFIX).iter().map(|(name, _)| name[NOTE_PREFIX.len()..].into()).collect()
}

/// Adds a notice for each transcript that ends in the middle of a line. Call this once the agent has exited.
pub fn report_unfinished_lines(store: &Store, session: &str) -> Result<()> {
    let log = SessionLog::new(store, session);
    let notices = paths(log).into_iter().filter_map(|path| {
        let mut tail = Tail::new(&path, Follower::<Stateless>::open(log, &path).offset());
        tail.read(|_, _| {}).ok()?;
        (size(&path) > tail.offset).then(|| gap(&path, tail.offset, "its last line is incomplete"))
    });
    store.record(session, notices.collect())
}

fn gap(path: &Path, offset: u64, why: impl Display) -> Change {
    let notice = NewEvent::notice(format!("live skipped part of {}: {why}", path.display()));
    notice.once(format!("gap:{}:{offset}", path.display())).into()
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

fn note_name(path: &Path) -> String {
    format!("{NOTE_PREFIX}{}", path.display())
}

fn spooled_copy(store: &Store, session: &str, note: &str) -> PathBuf {
    store.home().session_dir(session).join(format!("cursor-{}", text::digest(note)))
}
