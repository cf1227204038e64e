//! Claude's transcript, the only source of thinking and token usage.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{messages, notes};
use crate::follower::{self, Follower};
use crate::{SessionLog, open_calls};
use live_model::clock::{self, Millis};
use live_model::event::{Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_model::text;
use live_store::{Change, Store};

/// How far a transcript had been read when its last turn ended. It is no part of the cursor, which the keeper
/// could overwrite with an older copy.
const TURN_START: &str = "claude.turn_start:";
/// Enough of a reply's end to recognise it.
const ENDING_CHARS: usize = 80;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Parser {
    /// Lines from before this are history, which a fork copies into its new file.
    since: Millis,
    /// The end of the newest reply, unless a prompt or a tool's result has followed it.
    ending: String,
    /// The offset of the newest prompt, result or step of the model.
    newest: u64,
    /// The newest line is the mark of an interruption.
    interrupted: bool,
    /// The usage of a message that is not finished, whose count may yet grow.
    unfinished: Option<NewEvent>,
}

pub struct Transcript {
    follower: Follower<Parser>,
    subagent: Option<String>,
    turn_start: u64,
    /// Whether replies are taken from here too.
    pub has_replies: bool,
}

impl Transcript {
    /// The transcript of the conversation at `main_path`, or of one of its subagents.
    pub fn open(log: SessionLog, main_path: &Path, subagent: Option<String>) -> Self {
        let path = match &subagent {
            Some(id) => of_subagent(main_path, id),
            None => main_path.to_owned(),
        };
        let turn_start = log.note(&turn_start_name(&path)).and_then(|saved| saved.parse().ok()).unwrap_or_default();
        Self { follower: Follower::open(log, &path), subagent, turn_start, has_replies: has_replies(log, main_path) }
    }

    /// Whether it has been read up to the turn's last words, or to the interruption that cut them off.
    pub fn has_reached(&self, last_words: &str, cut_off: bool) -> bool {
        let seen = self.follower.state();
        // The turn before may have ended in the same way. A start beyond the cursor is from before a truncation.
        let is_this_turn = seen.newest >= self.turn_start || self.turn_start > self.follower.offset();
        match last_words.trim() {
            "" => !cut_off || (is_this_turn && seen.interrupted),
            words => is_this_turn && !seen.ending.is_empty() && words.ends_with(&seen.ending),
        }
    }

    /// Marks all that has been read as belonging to a turn that is over.
    pub fn end_turn(&self) -> Change {
        Change::note(turn_start_name(self.follower.path()), self.follower.offset().to_string())
    }

    /// The new lines as changes. `open_call` is a call that has begun, but may not be written here yet.
    pub fn read(&mut self, open_call: Option<String>) -> Vec<Change> {
        // The changes from this index on precede the next call.
        let mut unplaced = 0;
        let mut changes = self.follower.read(|parser, line, changes| {
            let entry = json::parse(line.bytes)?;
            let at = crate::saved::timestamp(&entry).unwrap_or_else(clock::now);
            if at < parser.since {
                return Ok(());
            }
            if entry["type"] == "user" {
                changes.extend(parser.unfinished.take().map(Into::into));
                changes.extend(typed_command(&entry).map(|event| NewEvent { at, ..event }.into()));
                parser.newest = line.offset;
                parser.ending.clear();
                parser.interrupted =
                    text_of(&entry["message"]["content"][0]["text"]).starts_with("[Request interrupted");
                unplaced = changes.len();
            } else if entry["type"] == "assistant" && entry["message"]["model"] != "<synthetic>" {
                (parser.newest, parser.interrupted) = (line.offset, false);
                let id = entry["uuid"].as_str().map_or_else(|| text::digest(entry.to_string()), Into::into);
                for (index, block) in items_of(&entry["message"]["content"]).iter().enumerate() {
                    if block["type"] == "tool_use" {
                        place_before(&mut changes[unplaced..], text_of(&block["id"]));
                        unplaced = changes.len();
                    }
                    let event = |body| NewEvent { at, ..NewEvent::new(body).once(format!("block:{id}:{index}")) };
                    changes.extend(parser.block(block, self.has_replies).map(|body| event(body).into()));
                }
                changes.extend(parser.usage(&entry["message"]).into_iter().map(Into::into));
            }
            Ok(())
        });
        if let Some(call) = open_call {
            place_before(&mut changes[unplaced..], &call);
        }
        events(&mut changes).for_each(|event| event.content.subagent.clone_from(&self.subagent));
        changes
    }
}

pub fn of_subagent(main_path: &Path, id: &str) -> PathBuf {
    main_path.with_extension("").join(format!("subagents/agent-{id}.jsonl"))
}

/// Records what is new in the transcripts of the conversation and of these subagents. Says whether any exists.
pub fn catch_up(store: &Store, session: &str, main_path: &Path, subagents: &[String]) -> Result<bool> {
    let log = SessionLog::new(store, session);
    let (mut changes, mut exists) = (Vec::new(), false);
    for subagent in [None].into_iter().chain(subagents.iter().cloned().map(Some)) {
        let open_call = open_calls::oldest_id(log, subagent.as_deref());
        let mut transcript = Transcript::open(log, main_path, subagent);
        changes.extend(transcript.read(open_call));
        exists |= transcript.follower.path().exists();
    }
    follower::record(store, session, changes).map(|()| exists)
}

/// Makes reading start after what a resumed conversation holds already.
pub fn skip_history(log: SessionLog, path: &Path) -> Change {
    Follower::open(log, path).start_at_end(Parser { since: clock::now(), ..Parser::default() })
}

/// Whether replies are taken from this transcript. Claude creates the file only after the first prompt, so a
/// path inside Claude's own folder is trusted to appear.
pub fn has_replies(log: SessionLog, path: &Path) -> bool {
    let projects = path.ancestors().find(|folder| folder.ends_with("projects"));
    projects.and_then(Path::parent).is_some_and(Path::exists)
        && log.note(notes::UNWRITTEN).is_none_or(|unwritten| !path.starts_with(unwritten))
}

impl Parser {
    fn block(&mut self, block: &Value, has_replies: bool) -> Option<Body> {
        let kind = text_of(&block["type"]);
        let text = text_of(&block[kind]).trim();
        match kind {
            _ if text.is_empty() => None,
            "thinking" => Some(Body::Thinking { text: text.into() }),
            "text" => {
                let start = text.char_indices().nth_back(ENDING_CHARS).map_or(0, |(index, _)| index);
                self.ending = text[start..].into();
                has_replies.then(|| Body::Reply { text: text.into() })
            }
            _ => None,
        }
    }

    /// A message has a line for each block, and its usage counts once.
    fn usage(&mut self, message: &Value) -> Vec<NewEvent> {
        let (input_tokens, output_tokens) = messages::tokens(&message["usage"]);
        let usage = NewEvent::new(Body::Usage { input_tokens, output_tokens })
            .once(format!("usage:{}", text_of(&message["id"])));
        let mut due: Vec<_> = self.unfinished.take().filter(|earlier| earlier.key != usage.key).into_iter().collect();
        match (message["usage"].is_object(), message["stop_reason"].is_null()) {
            (true, true) => self.unfinished = Some(usage),
            (true, false) => due.push(usage),
            (false, _) => {}
        }
        due
    }
}

/// A `!command` of the person at the keyboard, which reaches no hook.
fn typed_command(line: &Value) -> Option<NewEvent> {
    let command = text_of(&line["message"]["content"]).strip_prefix("<bash-input>")?.strip_suffix("</bash-input>")?;
    Some(NewEvent::notice(format!("Run in the terminal: {command}")).once(format!("typed:{}", text_of(&line["uuid"]))))
}

fn events(changes: &mut [Change]) -> impl Iterator<Item = &mut NewEvent> {
    changes.iter_mut().filter_map(|change| if let Change::Event(event) = change { Some(event) } else { None })
}

fn place_before(changes: &mut [Change], call: &str) {
    for event in events(changes).filter(|event| !matches!(event.content.body, Body::Usage { .. })) {
        event.content.before = Some(call.to_owned());
    }
}

fn turn_start_name(path: &Path) -> String {
    format!("{TURN_START}{}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_reply_in_the_turn_before_does_not_end_this_one() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let reply = r#"{"type": "assistant", "message": {"content": [{"type": "text", "text": "done"}]}}"#;
        let mut transcript = Transcript::open(SessionLog { store: None, session: "" }, file.path(), None);
        let mut turn_ends = |replies: usize| {
            std::fs::write(&file, format!("{reply}\n").repeat(replies)).unwrap();
            transcript.read(None);
            let has_ended = transcript.has_reached("done", false);
            transcript.turn_start = transcript.follower.offset();
            has_ended
        };
        assert_eq!([turn_ends(1), turn_ends(1), turn_ends(2)], [true, false, true]);
    }
}
