//! Claude's inbox socket, the route for messages where our plugin cannot submit them.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::json;

use live_model::text;
use live_os::env;
use live_session::keeper::Context;
use live_store::{Change, Message};

pub const SOCKET: &str = "run:claude.inbox";

const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

/// Notes the socket's path, which only a hook is told.
pub fn remember() -> Change {
    let path = env::text("CLAUDE_CODE_MESSAGING_SOCKET").filter(|_| env::channel_enabled());
    Change::Note { name: SOCKET.into(), value: path }
}

/// Claude drops a repeat of its last message, so each gets a tag. The tag also identifies its receipt.
pub fn tag(message: &Message) -> String {
    format!("(message {})", text::short_id(&text::digest(&message.id)))
}

pub fn send(context: &Context, message: &Message) -> Result<()> {
    let content = format!("{} {}", message.signed(), tag(message));
    let mut socket = UnixStream::connect(context.note(SOCKET)?.context("claude has no inbox")?)?;
    socket.set_write_timeout(Some(WRITE_TIMEOUT))?;
    let line = json!({ "type": "user", "message": { "role": "user", "content": content } });
    Ok(socket.write_all(format!("{line}\n").as_bytes())?)
}
