//! Antigravity's transcript: the only source of prompts, replies and tool output.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::turn;
use crate::SessionLog;
use crate::hook::came_back;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, text_of};
use live_os::lines::Tail;
use live_store::{CONVERSATION, Change, Store, TRANSCRIPT};

const OFFSET: &str = "agy:offset";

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
    let (mut open, sent) = (turn::calls(SessionLog::new(store, session)), store.sent_messages(session)?);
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
            let candidates = open.iter().enumerate().filter(|(_, call)| call.detail.index <= index);
            if let Some((found, _)) = candidates.min_by_key(|(_, call)| call.detail.index != index) {
                changes.extend(turn::finish_call(&open.remove(found), step["status"] != "ERROR", content));
            }
        }
    }
    changes.push(Change::note(OFFSET, tail.offset.to_string()));
    store.record(session, changes)?;
    Ok(read?)
}
