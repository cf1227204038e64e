//! What all agents' saved conversations have in common: finding their files, and copying their turns.

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde_json::Value;

use crate::{Hook, Imported};
use live_model::clock::Millis;
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, text_of};
use live_model::summary;
use live_os::{env, lines};
use live_store::Change;

pub const MAX_LISTED: usize = 30;
/// A conversation's first prompt is looked for in this many lines.
const OPENING_LINES: usize = 200;

/// The paths in a folder. One that cannot be read has none.
pub fn inside(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// When a regular file was last written.
pub fn modified_at(path: &Path) -> Option<Millis> {
    let found = path.metadata().ok().filter(|found| found.is_file())?;
    Some(found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as Millis)
}

/// The newest conversations that `describe` finds in these transcripts.
pub fn newest(
    files: impl Iterator<Item = PathBuf>,
    describe: impl Fn(&Path) -> Option<Conversation>,
) -> Vec<Conversation> {
    let dated =
        |path: PathBuf| Some((modified_at(&path).filter(|_| path.extension() == Some("jsonl".as_ref()))?, path));
    let mut files: Vec<_> = files.filter_map(dated).collect();
    files.sort_unstable();
    let described = |(updated_at, path): (Millis, PathBuf)| {
        let found = describe(&path)?;
        Some(Conversation { title: summary::title(&found.title)?, updated_at, ..found })
    };
    files.into_iter().rev().filter_map(described).take(MAX_LISTED).collect()
}

/// A line that is too long counts as empty.
fn all_lines(path: &Path) -> impl Iterator<Item = Vec<u8>> + use<> {
    let mut reader = File::open(path).ok().map(BufReader::new);
    std::iter::from_fn(move || match lines::read_line(reader.as_mut()?) {
        Err(error) if error.kind() == ErrorKind::InvalidData => Some(Vec::new()),
        line => line.ok()?,
    })
}

/// The lines of a file that are JSON.
pub fn json_lines(path: &Path) -> impl Iterator<Item = Value> + use<> {
    all_lines(path).filter_map(|line| json::parse(&line).ok())
}

/// Null for a file that cannot be read.
pub fn json_file(path: &Path) -> Value {
    lines::read_file(path).ok().and_then(|text| json::parse(text.as_bytes()).ok()).unwrap_or_default()
}

/// The first lines of a transcript.
pub fn opening(path: &Path) -> impl Iterator<Item = Vec<u8>> {
    all_lines(path).take(OPENING_LINES)
}

pub fn opening_json(path: &Path) -> impl Iterator<Item = Value> {
    opening(path).filter_map(|line| json::parse(&line).ok())
}

pub fn timestamp(line: &Value) -> Option<Millis> {
    time(&line["timestamp"])
}

pub fn time(value: &Value) -> Option<Millis> {
    text_of(value).parse().ok().map(jiff::Timestamp::as_millisecond)
}

/// What the person typed, where an agent has wrapped that in a tag among its own additions.
pub fn within_tag<'a>(text: &'a str, tag: &str) -> &'a str {
    let text = text.split_once(&format!("<{tag}>")).map_or(text, |(_, inside)| inside);
    text.rsplit_once(&format!("</{tag}>")).map_or(text, |(inside, _)| inside).trim()
}

/// Gives the events among `changes` the time of the line or message that they come from.
pub fn dated(at: Option<Millis>, mut changes: Vec<Change>) -> Vec<Change> {
    for change in &mut changes {
        if let (Change::Event(event), Some(at)) = (change, at) {
            event.at = at;
        }
    }
    changes
}

/// Gives each turn its end, at the time of its last event. Only events, pictures and the task list are kept.
pub fn turns(changes: impl IntoIterator<Item = Change>) -> Vec<Change> {
    let end = |at| Change::from(NewEvent { at, ..NewEvent::new(Body::TurnEnd) });
    let (mut turns, mut last_in_turn) = (Vec::new(), None);
    for change in changes {
        let Change::Event(event) = change else {
            turns.extend(change.is_outcome_of_call().then_some(change));
            continue;
        };
        let is_prompt = matches!(event.content.body, Body::Prompt { .. });
        turns.extend(last_in_turn.filter(|_| is_prompt).map(end));
        last_in_turn = (is_prompt || last_in_turn.is_some()).then_some(event.at);
        turns.push(event.into());
    }
    turns.extend(last_in_turn.map(end));
    turns
}

/// The earlier turns of a conversation that has been chosen inside a launched agent, unless the session has them.
pub fn earlier_turns(hook: &Hook, import: impl FnOnce(&str) -> Option<Imported>) -> Vec<Change> {
    earlier_turns_of(hook, hook.text("session_id"), import)
}

/// The same for the conversation `id`.
pub fn earlier_turns_of(hook: &Hook, id: &str, import: impl FnOnce(&str) -> Option<Imported>) -> Vec<Change> {
    let is_new = env::session().is_some_and(|launched| launched == hook.session)
        && hook.store.is_some_and(|store| !store.has_recorded_conversation(hook.session, id).unwrap_or(true));
    let found = is_new.then(|| import(id)).flatten();
    found.map(|found| [found.changes, vec![Change::imported()]].concat()).unwrap_or_default()
}
