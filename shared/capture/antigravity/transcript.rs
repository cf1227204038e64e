//! Antigravity's transcript: the only source of prompts, replies and tool output.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::turn::{self, OpenCall};
use crate::follower::{self, Follower};
use crate::hook::contains_typed;
use crate::{SessionLog, saved};
use live_model::event::{Body, NewEvent};
use live_model::json::{self, text_of};
use live_os::lines::Tail;
use live_store::{CONVERSATION, Change, Message, Store, TRANSCRIPT};

/// Where following began.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Start {
    conversation: String,
    /// Earlier steps are the history of a resumed conversation.
    first_step: u64,
}

/// Follows a conversation from its newest prompt.
pub fn attach(log: SessionLog, conversation: &str, path: &Path) -> Vec<Change> {
    let (mut offset, mut first_step) = (0, 0);
    // The follower meets the same error, and reports it.
    let _ = Tail::new(path, 0).read(|start, line| {
        if let Some(prompt) = json::parse(line).ok().filter(is_prompt) {
            (offset, first_step) = (start, index(&prompt));
        }
    });
    let cursor = Follower::open(log, path).start_at(offset, Start { conversation: conversation.into(), first_step });
    vec![Change::note(CONVERSATION, conversation), Change::note(TRANSCRIPT, path.to_string_lossy()), cursor]
}

pub fn is_attached(log: SessionLog) -> bool {
    open(log).is_some()
}

fn open(log: SessionLog) -> Option<Follower<Start>> {
    Some(Follower::open(log, Path::new(&log.note(TRANSCRIPT)?))).filter(|follower| !follower.is_new())
}

/// Records what is new.
pub fn catch_up(store: &Store, session: &str) -> Result<()> {
    let log = SessionLog::new(store, session);
    let Some(mut follower) = open(log).filter(|follower| !follower.is_at_end()) else { return Ok(()) };
    // Loaded at the first result, so that it holds a call that began while the file was being opened.
    let mut open_calls = None;
    let sent = store.sent_messages(session)?;
    let changes = follower.read(|start, line, changes| {
        let step = json::parse(line.bytes)?;
        if line.is_reread && index(&step) < start.first_step {
            return Ok(());
        }
        if is_prompt(&step) || is_response(&step) {
            changes.extend(words(&step, &start.conversation, &sent).into_iter().map(Into::into));
        } else if step["source"] == "MODEL" {
            changes.extend(result(&step, open_calls.get_or_insert_with(|| turn::calls(log))));
        }
        Ok(())
    });
    follower::record(store, session, changes)
}

pub fn index(step: &Value) -> u64 {
    let index = &step["step_index"];
    index.as_u64().or_else(|| text_of(index).parse().ok()).unwrap_or_default()
}

pub fn is_prompt(step: &Value) -> bool {
    step["type"] == "USER_INPUT" && step["source"] == "USER_EXPLICIT"
}

pub fn is_response(step: &Value) -> bool {
    step["type"] == "PLANNER_RESPONSE"
}

pub fn prompt_text(step: &Value) -> &str {
    saved::within_tag(text_of(&step["content"]), "USER_REQUEST")
}

/// What a prompt or a response says. A prompt that is one of the `sent` messages gives that message's receipt.
pub fn words(step: &Value, conversation: &str, sent: &[Message]) -> Vec<NewEvent> {
    let key = |kind: &str| format!("{kind}:{conversation}:{}", index(step));
    if is_prompt(step) {
        let text = prompt_text(step);
        let receipt = sent.iter().find(|message| contains_typed(&message.signed(), text)).map(Message::delivered);
        return vec![receipt.unwrap_or_else(|| NewEvent::new(Body::Prompt { text: text.into() })).once(key("prompt"))];
    }
    let text = |field: &str| Some(text_of(&step[field]).to_owned()).filter(|text| !text.trim().is_empty());
    let thinking = text("thinking").map(|text| NewEvent::new(Body::Thinking { text }).once(key("thinking")));
    thinking
        .into_iter()
        .chain(text("content").map(|text| NewEvent::new(Body::Reply { text }).once(key("reply"))))
        .collect()
}

/// A result names no call. It belongs to the call of the same step, or else to the oldest open call.
fn result(step: &Value, open: &mut Vec<OpenCall>) -> Vec<Change> {
    let candidates = open.iter().enumerate().filter(|(_, call)| call.detail.index <= index(step));
    let Some((found, _)) = candidates.min_by_key(|(_, call)| call.detail.index != index(step)) else {
        return Vec::new();
    };
    turn::finish_call(&open.remove(found), step["status"] != "ERROR", text_of(&step["content"]))
}
