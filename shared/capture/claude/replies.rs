//! Where Claude's replies come from.
//!
//! The transcript has them in their true order among thinking and calls, but lags by about a tenth
//! of a second, and some runs keep none. `MessageDisplay` has them at once, line by line. So the
//! displayed lines are what viewers see streaming, and are stored only where there is no transcript.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::notes::UNWRITTEN;
use super::payload;
use super::transcript::{self, Transcript};
use crate::Hook;
use crate::open_calls;
use live_model::clock::{self, Millis};
use live_model::event::{Body, NewEvent};
use live_model::text;
use live_store::{Change, STREAMING};

pub const PIECE: &str = "claude.piece:";
/// Changes with every model step, so that equal replies of different steps are both kept.
const STEP: &str = "claude.step";

/// How long the end of a turn waits for the transcript, so that `turn_end` is stored after the last reply.
const TRANSCRIPT_TIMEOUT: Duration = Duration::from_secs(2);
const TRANSCRIPT_POLL: Duration = Duration::from_millis(10);

/// One `MessageDisplay`. These hooks run concurrently, so each piece has its own note.
#[derive(Serialize, Deserialize)]
struct Piece {
    message: String,
    text: String,
    last: bool,
    at: Millis,
    before: Option<String>,
    step: String,
}

/// A message put together from its pieces.
pub struct Displayed {
    pub text: String,
    pub finished: bool,
    notes: Vec<String>,
    last: Piece,
}

impl Displayed {
    pub fn forget(&self) -> impl Iterator<Item = Change> {
        self.notes.iter().map(Change::forget)
    }

    fn stored(&self) -> Vec<Change> {
        let event = reply(&self.text, &self.last.step).map(|event| event.before(self.last.before.clone()).into());
        event.into_iter().chain(self.forget()).collect()
    }
}

/// The messages in these notes, oldest first.
pub fn assemble(notes: Vec<(String, String)>) -> Vec<Displayed> {
    let mut messages: BTreeMap<String, Displayed> = BTreeMap::new();
    for (name, value) in notes {
        let Ok(piece) = serde_json::from_str::<Piece>(&value) else { continue };
        let (mut text, mut notes) =
            messages.remove(&piece.message).map(|so_far| (so_far.text, so_far.notes)).unwrap_or_default();
        text.push_str(&piece.text);
        notes.push(name);
        messages.insert(piece.message.clone(), Displayed { text, finished: piece.last, notes, last: piece });
    }
    let mut messages: Vec<_> = messages.into_values().collect();
    messages.sort_by_key(|message| message.last.at);
    messages
}

pub fn next_step() -> Change {
    Change::note(STEP, text::new_id())
}

/// Ends a step that made calls. Text that it displayed earlier is marked as coming before `first_call`.
pub fn step_ends(hook: &Hook, first_call: Option<&str>) -> Vec<Change> {
    let placed = hook.notes(PIECE).into_iter().filter_map(|(name, value)| {
        let piece = serde_json::from_str::<Piece>(&value).ok().filter(|piece| piece.before.is_none())?;
        Some(Change::json_note(name, &Piece { before: first_call.map(Into::into), ..piece }))
    });
    placed.chain([next_step()]).collect()
}

pub fn displayed(hook: &Hook) -> Vec<Change> {
    let piece = Piece {
        message: hook.text("message_id").into(),
        text: hook.text("delta").into(),
        last: hook.payload["final"] != false,
        at: clock::now(),
        before: open_calls::oldest_id(hook.log(), None),
        step: hook.note(STEP).unwrap_or_default(),
    };
    let prefix = format!("{PIECE}{}:", piece.message);
    let name = format!("{prefix}{:09}", hook.payload["index"].as_u64().unwrap_or(0));
    if !piece.last || transcript::has_replies(hook.log(), Path::new(hook.text("transcript_path"))) {
        return vec![Change::json_note(name, &piece)];
    }
    let mut pieces = hook.notes(&prefix);
    pieces.push((name, serde_json::json!(piece).to_string()));
    assemble(pieces).iter().flat_map(Displayed::stored).collect()
}

/// The changes for everything that the agent or a subagent said before it stopped. Unless it `ends_in_text`,
/// its last words are a hand-back, which the transcript will not have as a reply.
pub fn catch_up(hook: &Hook, ends_in_text: bool) -> Vec<Change> {
    let subagent = payload::subagent(hook);
    let main_path = Path::new(hook.text("transcript_path"));
    let displayed = if subagent.is_none() { assemble(hook.notes(PIECE)) } else { Vec::new() };
    let last_words = match hook.text("hook_event_name") {
        "Stop" | "SubagentStop" if ends_in_text => hook.text("last_assistant_message"),
        _ => "",
    };
    let mut transcript = Transcript::open(hook.log(), main_path, subagent.clone());
    let cut_off = displayed.last().is_some_and(|message| !message.finished);
    let deadline = Instant::now() + TRANSCRIPT_TIMEOUT;
    let mut changes = transcript.read(None);
    while transcript.has_replies && !transcript.has_reached(last_words, cut_off) && Instant::now() < deadline {
        std::thread::sleep(TRANSCRIPT_POLL);
        changes.extend(transcript.read(None));
    }
    changes.push(transcript.end_turn());
    if transcript.has_replies && (main_path.exists() || (last_words.is_empty() && displayed.is_empty())) {
        changes.extend(displayed.iter().flat_map(Displayed::forget));
    } else {
        changes.push(Change::note(UNWRITTEN, main_path.to_string_lossy()));
        changes.extend(displayed.iter().flat_map(Displayed::stored));
        let step = subagent.clone().or_else(|| hook.note(STEP)).unwrap_or_default();
        changes.extend(reply(last_words, &step).map(|event| event.subagent(subagent.clone()).into()));
    }
    changes.extend(subagent.is_none().then(|| Change::forget(STREAMING)));
    changes
}

/// `Stop` repeats the last displayed message, so both get the same key and only one is stored.
fn reply(text: &str, step: &str) -> Option<NewEvent> {
    let text = text.trim();
    (!text.is_empty())
        .then(|| NewEvent::new(Body::Reply { text: text.into() }).once(format!("reply:{step}:{}", text::digest(text))))
}
