//! Reading Claude's transcript, the only source of thinking and token usage.
//!
//! The keeper and the hooks that end a turn both read it. Each line's events have keys, so it
//! does not matter who is first.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{messages, replies};
use live_model::clock::{self, Millis};
use live_model::event::{Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_model::text;
use live_os::lines::Tail;
use live_store::Change;

const CURSOR: &str = "claude.cursor:";
/// How far a transcript had been read when its last turn ended. The keeper writes the cursor too, but never this.
const TURN_START: &str = "claude.turn_start:";
/// Enough of a reply's end to recognise it.
const ENDING_CHARS: usize = 80;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    offset: u64,
    /// Lines from before this are history, which a fork copies into its new file.
    since: Millis,
    /// The end of the newest reply, unless a prompt or a tool's result has followed it.
    ending: String,
    /// Where the newest prompt, result or step of the model is.
    newest: u64,
    /// The newest line is the mark of an interruption.
    interrupted: bool,
    /// The usage of a message that is not finished, whose count may yet grow.
    unfinished: Option<NewEvent>,
}

pub struct Transcript {
    path: PathBuf,
    subagent: Option<String>,
    cursor: Cursor,
    turn_start: u64,
    /// Whether replies are taken from here too.
    pub has_replies: bool,
}

impl Transcript {
    /// The transcript of the conversation at `main_path`, or of one of its subagents.
    pub fn open(main_path: &Path, subagent: Option<String>, note: impl Fn(&str) -> Option<String>) -> Self {
        let path = match &subagent {
            Some(id) => main_path.with_extension("").join(format!("subagents/agent-{id}.jsonl")),
            None => main_path.to_owned(),
        };
        let cursor = note(&cursor_name(&path)).and_then(|saved| serde_json::from_str(&saved).ok()).unwrap_or_default();
        let turn_start = note(&turn_start_name(&path)).and_then(|saved| saved.parse().ok()).unwrap_or_default();
        Self { has_replies: replies::come_from(main_path, note), path, subagent, cursor, turn_start }
    }

    /// Makes reading start after what a resumed conversation holds already.
    pub fn skip_history(path: &Path) -> Change {
        let offset = path.metadata().map_or(0, |found| found.len());
        Change::json_note(cursor_name(path), &Cursor { offset, since: clock::now(), ..Cursor::default() })
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Whether it has been read up to the turn's last words, or to the interruption that cut them off.
    pub fn has_reached(&self, last_words: &str, cut_off: bool) -> bool {
        // The turn before may have ended in the same way.
        let is_this_turn = self.cursor.newest >= self.turn_start;
        match last_words.trim() {
            "" => !cut_off || (is_this_turn && self.cursor.interrupted),
            words => is_this_turn && !self.cursor.ending.is_empty() && words.ends_with(&self.cursor.ending),
        }
    }

    /// Marks all that has been read as belonging to a turn that is over.
    pub fn end_turn(&self) -> Change {
        Change::note(turn_start_name(&self.path), self.cursor.offset.to_string())
    }

    /// The new lines as changes. `open_call` is a call that has begun, but may not be written here yet.
    pub fn read(&mut self, open_call: Option<String>) -> Vec<Change> {
        let start = self.cursor.clone();
        let mut events: Vec<NewEvent> = Vec::new();
        // Text from here on precedes the next call.
        let mut unplaced = 0;
        let mut tail = Tail::new(&self.path, start.offset);
        let read = tail.read(|offset, line| {
            let Ok(line) = json::parse(line) else { return };
            let at =
                text_of(&line["timestamp"]).parse::<jiff::Timestamp>().map_or(clock::now(), |at| at.as_millisecond());
            if at < start.since {
                return;
            }
            if line["type"] == "user" {
                events.extend(self.cursor.unfinished.take());
                events.extend(typed_command(&line).map(|event| NewEvent { at, ..event }));
                self.cursor.newest = offset;
                self.cursor.ending.clear();
                self.cursor.interrupted =
                    text_of(&line["message"]["content"][0]["text"]).starts_with("[Request interrupted");
                unplaced = events.len();
            } else if line["type"] == "assistant" && line["message"]["model"] != "<synthetic>" {
                (self.cursor.newest, self.cursor.interrupted) = (offset, false);
                for (index, block) in items_of(&line["message"]["content"]).iter().enumerate() {
                    if block["type"] == "tool_use" {
                        place(&mut events[unplaced..], text_of(&block["id"]));
                        unplaced = events.len();
                    }
                    let key = format!(
                        "block:{}:{index}",
                        line["uuid"].as_str().map_or_else(|| text::digest(line.to_string()), Into::into)
                    );
                    events.extend(self.block(block).map(|body| NewEvent { at, ..NewEvent::new(body).once(key) }));
                }
                events.extend(self.usage(&line["message"]));
            }
        });
        if let Some(call) = open_call {
            place(&mut events[unplaced..], &call);
        }
        // The next read goes on after a line that is past the limit.
        events.extend(read.err().map(|error| NewEvent::skipped(&self.path, &error)));
        self.cursor.offset = tail.offset;
        let mut changes: Vec<Change> =
            events.into_iter().map(|event| event.subagent(self.subagent.clone()).into()).collect();
        changes.extend((self.cursor != start).then(|| Change::json_note(cursor_name(&self.path), &self.cursor)));
        changes
    }

    fn block(&mut self, block: &Value) -> Option<Body> {
        let kind = text_of(&block["type"]);
        let text = text_of(&block[kind]).trim();
        match kind {
            _ if text.is_empty() => None,
            "thinking" => Some(Body::Thinking { text: text.into() }),
            "text" => {
                let start = text.char_indices().nth_back(ENDING_CHARS).map_or(0, |(index, _)| index);
                self.cursor.ending = text[start..].into();
                self.has_replies.then(|| Body::Reply { text: text.into() })
            }
            _ => None,
        }
    }

    /// A message has a line for each block, and its usage counts once.
    fn usage(&mut self, message: &Value) -> Vec<NewEvent> {
        let (input_tokens, output_tokens) = messages::tokens(&message["usage"]);
        let usage = NewEvent::new(Body::Usage { input_tokens, output_tokens })
            .once(format!("usage:{}", text_of(&message["id"])));
        let mut due: Vec<_> =
            self.cursor.unfinished.take().filter(|earlier| earlier.key != usage.key).into_iter().collect();
        match (message["usage"].is_object(), message["stop_reason"].is_null()) {
            (true, true) => self.cursor.unfinished = Some(usage),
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

fn place(events: &mut [NewEvent], call: &str) {
    for event in events.iter_mut().filter(|event| !matches!(event.content.body, Body::Usage { .. })) {
        event.content.before = Some(call.to_owned());
    }
}

fn cursor_name(path: &Path) -> String {
    format!("{CURSOR}{}", path.display())
}

fn turn_start_name(path: &Path) -> String {
    format!("{TURN_START}{}", path.display())
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn the_same_reply_in_the_turn_before_does_not_end_this_one() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let reply = r#"{"type": "assistant", "message": {"content": [{"type": "text", "text": "done"}]}}"#;
        let mut notes = HashMap::new();
        let mut turn_ends = |replies: usize| {
            std::fs::write(&file, format!("{reply}\n").repeat(replies)).unwrap();
            let mut transcript = Transcript::open(file.path(), None, |name| notes.get(name).cloned().flatten());
            for change in transcript.read(None).into_iter().chain([transcript.end_turn()]) {
                if let Change::Note { name, value } = change {
                    notes.insert(name, value);
                }
            }
            transcript.has_reached("done", false)
        };
        assert_eq!([turn_ends(1), turn_ends(1), turn_ends(2)], [true, false, true]);
    }
}
