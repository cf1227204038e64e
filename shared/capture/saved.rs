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
const MAX_PICTURES: usize = 100;
/// Of base64, which is 24 MiB of pictures.
const MAX_PICTURE_BYTES: usize = 32 << 20;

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

/// Gives `changes` the time of the line or message that they come from.
pub fn dated(at: Option<Millis>, mut changes: Vec<Change>) -> Vec<Change> {
    at.into_iter().for_each(|at| changes.iter_mut().for_each(|change| change.set_time(at)));
    changes
}

/// Keeps the newest pictures that fit the limits. An import is held in memory, and stored while others wait for the log.
pub fn drop_old_pictures(changes: &mut Vec<Change>) {
    let size = |change: &Change| if let Change::Picture { base64, .. } = change { Some(base64.len()) } else { None };
    let (mut count, mut bytes) = changes.iter().filter_map(size).fold((0, 0), |(n, sum), size| (n + 1, sum + size));
    changes.retain(|change| {
        let Some(size) = size(change).filter(|_| count > MAX_PICTURES || bytes > MAX_PICTURE_BYTES) else {
            return true;
        };
        (count, bytes) = (count - 1, bytes - size);
        false
    });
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
    drop_old_pictures(&mut turns);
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
    found.map(|found| found.changes.into_iter().chain([Change::imported()]).collect()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_keeps_its_newest_100_pictures_within_24_mib_at_their_own_time() {
        for (size, kept) in [(10, 100), (10 << 20, 3)] {
            let picture = |call: usize| {
                let base64 = "A".repeat(if call < 97 { 10 } else { size });
                Change::Picture { call: call.to_string(), subagent: None, base64, at: None }
            };
            let found = turns(dated(Some(7), (0..=100).map(picture).collect()));
            assert_eq!(found.len(), kept);
            assert!(matches!(found.last(), Some(Change::Picture { call, at: Some(7), .. }) if call == "100"));
        }
    }
}
