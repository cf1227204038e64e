//! Keeping a session up with its rollouts. How far each has been read is a note, so a hook can
//! store what led up to its call, and a resumed session goes on where it stopped.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rollout::Rollout;
use crate::Imported;
use live_model::event::NewEvent;
use live_os::lines::{self, Tail};
use live_store::{CONVERSATION, Change, Store, TRANSCRIPT};

const CURSOR: &str = "codex.rollout:";
/// Marks a rollout that this run has read before. What a first reading finds may be history.
const FOLLOWED: &str = "run:codex.followed:";

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    offset: u64,
    subagent: Option<String>,
}

/// Notes the conversation that a resume would carry on.
pub fn conversation(thread: &str, path: &str) -> [Change; 2] {
    [Change::note(CONVERSATION, thread), Change::note(TRANSCRIPT, path)]
}

/// What is new in one rollout, which is followed from now on.
pub fn one(store: &Store, session: &str, path: &str, subagent: Option<&str>) -> Result<Vec<Change>> {
    let saved = store.note(session, &format!("{CURSOR}{path}"))?;
    let cursor = saved.map(|json| serde_json::from_str(&json)).transpose()?;
    follow(store, session, path, cursor.unwrap_or_else(|| Cursor { offset: 0, subagent: subagent.map(Into::into) }))
}

/// What is new in all the rollouts of a session: those of earlier conversations, and of subagents too.
pub fn all(store: &Store, session: &str) -> Result<Vec<Change>> {
    let mut cursors = BTreeMap::new();
    cursors.extend(store.note(session, TRANSCRIPT)?.map(|path| (path, Cursor::default())));
    for (name, cursor) in store.notes(session, CURSOR)? {
        cursors.insert(name[CURSOR.len()..].to_owned(), serde_json::from_str(&cursor)?);
    }
    let each = cursors.into_iter().map(|(path, cursor)| follow(store, session, &path, cursor));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

/// Finds a conversation under Codex's `sessions/YEAR/MONTH/DAY` folders, and reads it.
pub fn import(sessions: &Path, thread: &str) -> Result<Option<Imported>> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files = inside(sessions.into()).flat_map(inside).flat_map(inside).flat_map(inside);
    let ending = format!("-{thread}.jsonl");
    let Some(file) = files.find(|file| file.to_string_lossy().ends_with(&ending)) else { return Ok(None) };
    let path = file.to_string_lossy();
    let first = lines::read_line(&mut BufReader::new(File::open(&file)?))?.unwrap_or_default();
    let first: Value = serde_json::from_slice(&first).unwrap_or_default();
    let cwd = first["payload"]["cwd"].as_str().with_context(|| format!("{path} names no folder"))?.into();
    let mut changes = read("", &path, Cursor::default(), true)?;
    changes.retain(is_not_tripwire);
    changes.extend(conversation(thread, &path));
    Ok(Some(Imported { cwd, changes }))
}

fn follow(store: &Store, session: &str, path: &str, cursor: Cursor) -> Result<Vec<Change>> {
    let mark = format!("{FOLLOWED}{path}");
    let is_first = store.note(session, &mark)?.is_none();
    let mut changes = read(session, path, cursor, is_first)?;
    if is_first {
        changes.retain(is_not_tripwire);
        changes.push(Change::note(mark, ""));
    }
    Ok(changes)
}

fn is_not_tripwire(change: &Change) -> bool {
    !matches!(change, Change::Ran { .. })
}

fn read(session: &str, path: &str, cursor: Cursor, is_new: bool) -> Result<Vec<Change>> {
    let mut tail = Tail::new(Path::new(path), cursor.offset);
    let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    let rollout = Rollout { name: &name, session, subagent: cursor.subagent.as_deref() };
    let skipped = |why: &dyn std::fmt::Display| Change::from(NewEvent::skipped(Path::new(path), why));
    let mut changes = Vec::new();
    let result = tail.read(|offset, line| {
        changes.extend(rollout.read(offset, line).unwrap_or_else(|error| vec![skipped(&error)]));
    });
    changes.extend(result.err().map(|error| skipped(&error)));
    super::calls::close_finished(&mut changes);
    if is_new || tail.offset != cursor.offset {
        let cursor = Cursor { offset: tail.offset, subagent: cursor.subagent.clone() };
        changes.push(Change::note(format!("{CURSOR}{path}"), serde_json::to_string(&cursor)?));
    }
    Ok(changes)
}
