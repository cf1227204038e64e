//! Getting viewers' messages to Claude: by its inbox socket, or else at a hook boundary.
//! Neither route touches the draft, and both keep `!`, `/` and `@` as plain text.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::open_calls;
use crate::agents::{Hook, Recording};
use crate::event::Body;
use crate::keeper::Context;
use crate::store::{Change, Message};
use crate::{env, text};

pub const SOCKET: &str = "claude.inbox";

const WRITE_PATIENCE: Duration = Duration::from_secs(5);

/// Notes the socket's path, which only a hook is told.
pub fn remember() -> Change {
    let path = env::text("CLAUDE_CODE_MESSAGING_SOCKET").filter(|_| env::channel_enabled());
    Change::Note { name: SOCKET.into(), value: path }
}

/// Claude drops a repeat of its last message, so each gets a tag. The tag also identifies its receipt.
fn tag(message: &Message) -> String {
    format!("(message {})", text::short_id(&text::digest(&message.id)))
}

pub fn send(context: &Context, message: &Message) -> Result<()> {
    let content = format!("{} {}", message.signed(), tag(message));
    let mut socket = UnixStream::connect(context.note(SOCKET)?.context("claude has no inbox")?)?;
    socket.set_write_timeout(Some(WRITE_PATIENCE))?;
    let line = json!({ "type": "user", "message": { "role": "user", "content": content } });
    Ok(socket.write_all(format!("{line}\n").as_bytes())?)
}

/// The receipts for the sent messages that a submitted prompt holds.
pub fn receipts(hook: &Hook, prompt: &str) -> Vec<Change> {
    let sent = hook.sent_messages();
    sent.iter().filter(|message| prompt.contains(&tag(message))).map(|message| message.delivered().into()).collect()
}

/// With no inbox, adds the queued messages to the reply of a hook that can carry them.
pub fn deliver_at_boundary(hook: &Hook, mut changes: Vec<Change>) -> Recording {
    let event = hook.text("hook_event_name");
    let is_boundary =
        matches!(event, "UserPromptSubmit" | "PostToolBatch" | "Stop") && open_calls::subagent(hook).is_none();
    let messages =
        if is_boundary && hook.note(SOCKET).is_none() { hook.take_messages(&mut changes) } else { Vec::new() };
    if messages.is_empty() {
        return changes.into();
    }
    // Context from `Stop` makes the turn go on.
    changes.retain(|change| !matches!(change, Change::Event(event) if event.content.body == Body::TurnEnd));
    let context = format!("Messages from people who are following this session:\n\n{}", messages.join("\n\n"));
    let reply = json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } });
    Recording { changes, stdout: reply.to_string() }
}
