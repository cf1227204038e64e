//! Antigravity's transcript: the only source of prompts, replies and tool output.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hook::came_back;
use live_model::call;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, text_of};
use live_os::lines::Tail;
use live_store::{CONVERSATION, Change, Store, TRANSCRIPT};

const OFFSET: &str = "agy:offset";
const CALLS: &str = "agy:call:";

/// A call whose result has not been read yet.
#[derive(Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    pub step: u64,
    pub subagent: Option<String>,
    pub diffs: Vec<(String, String)>,
    /// Whether `PostToolUse` has reported success.
    pub succeeded: bool,
}

impl OpenCall {
    pub fn all(store: &Store, session: &str) -> Result<Vec<Self>> {
        let notes = store.notes(session, CALLS)?;
        let mut calls: Vec<Self> =
            notes.iter().map(|(_, json)| serde_json::from_str(json)).collect::<Result<_, _>>()?;
        calls.sort_by_key(|call| call.step);
        Ok(calls)
    }

    pub fn keep(&self) -> Result<Change> {
        Ok(Change::note(format!("{CALLS}{}", self.id), serde_json::to_string(self)?))
    }

    pub fn close(&self, ok: bool, output: &str) -> Vec<Change> {
        let diffs = self.diffs.iter().filter(|_| ok).map(|(path, diff)| call::file_diff(&self.id, path, diff.clone()));
        let events = [call::result(&self.id, ok, output)].into_iter().chain(diffs);
        let events = events.map(|event| event.subagent(self.subagent.clone()).into());
        events.chain([Change::forget(format!("{CALLS}{}", self.id))]).collect()
    }
}

/// Ends the main agent's turn, and the calls that have no result.
pub fn end_turn(store: &Store, session: &str, reason: &str) -> Result<Vec<Change>> {
    let open = OpenCall::all(store, session)?.into_iter().filter(|open| open.subagent.is_none());
    let results = open.flat_map(|open| open.close(open.succeeded, if open.succeeded { "" } else { reason }));
    let ending = [Change::Abandoned { subagent: None, reason: reason.into() }, Body::TurnEnd.into()];
    Ok(results.chain(ending).collect())
}

/// Follows a conversation from its newest prompt. Earlier turns are the history of a resumed one.
pub fn attach(conversation: &str, path: &Path) -> Result<Vec<Change>> {
    let mut newest = 0;
    Tail::new(path, 0).read(|offset, line| {
        if json::parse(line).is_ok_and(|step| is_prompt(&step)) {
            newest = offset;
        }
    })?;
    let notes = [(CONVERSATION, conversation), (TRANSCRIPT, &path.to_string_lossy()), (OFFSET, &newest.to_string())];
    Ok(notes.map(|(name, value)| Change::note(name, value)).into())
}

fn is_prompt(step: &Value) -> bool {
    step["type"] == "USER_INPUT" && step["source"] == "USER_EXPLICIT"
}

/// Records what is new. Every event has a key, so a hook and the keeper can both do this.
pub fn catch_up(store: &Store, session: &str) -> Result<()> {
    let note = |name| store.note(session, name).map(Option::unwrap_or_default);
    let (conversation, offset) = (note(CONVERSATION)?, note(OFFSET)?.parse().unwrap_or(0));
    let (mut tail, mut steps) = (Tail::new(Path::new(&note(TRANSCRIPT)?), offset), Vec::<Value>::new());
    let read = tail.read(|_, line| steps.extend(json::parse(line).ok()));
    if tail.offset == offset {
        return Ok(read?);
    }
    let (mut open, sent) = (OpenCall::all(store, session)?, store.sent_messages(session)?);
    let mut changes = Vec::new();
    for step in &steps {
        let (index, content) = (step["step_index"].as_u64().unwrap_or_default(), text_of(&step["content"]));
        let key = |kind: &str| format!("{kind}:{conversation}:{index}");
        if is_prompt(step) {
            let prompt = content.split_once("<USER_REQUEST>").map_or(content, |(_, inside)| inside);
            let prompt = prompt.rsplit_once("</USER_REQUEST>").map_or(prompt, |(inside, _)| inside).trim();
            let event = match sent.iter().find(|message| came_back(&message.signed(), prompt)) {
                Some(message) => message.delivered(),
                None => NewEvent::new(Body::Prompt { text: prompt.into() }),
            };
            changes.push(event.once(key("prompt")).into());
        } else if step["type"] == "PLANNER_RESPONSE" {
            let thinking = text_of(&step["thinking"]);
            let parts = [
                ("thinking", thinking, Body::Thinking { text: thinking.into() }),
                ("reply", content, Body::Reply { text: content.into() }),
            ];
            let said = parts.into_iter().filter(|(_, text, _)| !text.trim().is_empty());
            changes.extend(said.map(|(kind, _, body)| NewEvent::new(body).once(key(kind)).into()));
        } else if step["source"] == "MODEL" {
            // A result names no call. It is that of its own step, or else of the oldest that has none.
            let candidates = open.iter().enumerate().filter(|(_, call)| call.subagent.is_none() && call.step <= index);
            if let Some((found, _)) = candidates.min_by_key(|(_, call)| call.step != index) {
                changes.extend(open.remove(found).close(step["status"] != "ERROR", content));
            }
        }
    }
    changes.push(Change::note(OFFSET, tail.offset.to_string()));
    store.record(session, changes)?;
    Ok(read?)
}
