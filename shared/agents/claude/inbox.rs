//! Claude's inbox socket, the route for messages where our plugin cannot submit them.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::json;

use live_capture::claude::delivery::inbox_tag;
use live_capture::claude::notes::INBOX_SOCKET;
use live_session::keeper::Context;
use live_store::Message;

const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

pub fn send(context: &Context, message: &Message) -> Result<()> {
    let content = format!("{} {}", message.signed(), inbox_tag(message));
    let mut socket = UnixStream::connect(context.note(INBOX_SOCKET)?.context("claude has no inbox")?)?;
    socket.set_write_timeout(Some(WRITE_TIMEOUT))?;
    let line = json!({ "type": "user", "message": { "role": "user", "content": content } });
    Ok(socket.write_all(format!("{line}\n").as_bytes())?)
}
