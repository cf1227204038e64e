//! Files that go with a message. They are kept until the session is deleted.

use std::fs;

use anyhow::{Result, ensure};
use live_model::text;
use live_os::home;
use live_os::http::{MAX_BODY_BYTES, refuse};
use serde_json::json;

use crate::call::Call;
use crate::reply::Reply;

const MAX_SESSION_BYTES: u64 = 500 << 20;
const MAX_NAME_CHARS: usize = 80;

pub fn add(call: &mut Call) -> Result<Reply> {
    let session = call.session()?.id;
    let name = file_name(&call.query::<String>("name")?.unwrap_or_else(|| "file".into()));
    let content = call.request.body(MAX_BODY_BYTES)?;
    call.store()?.running_session(&session)?;
    let folder = call.app.home.attachments_dir(&session);
    let files = fs::read_dir(&folder).into_iter().flatten().flatten();
    let held: u64 = files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
    ensure!(
        held + content.len() as u64 <= MAX_SESSION_BYTES,
        refuse(413, format!("a session's attachments hold at most {} MiB", MAX_SESSION_BYTES >> 20))
    );
    let path = folder.join(format!("{}-{name}", text::short_id(&text::new_id())));
    home::replace_file(&path, &content)?;
    Reply::json(json!({ "path": path }))
}

/// The end of `name`, with its extension, in characters that mean nothing to a path, a shell or an agent.
fn file_name(name: &str) -> String {
    let end = name.chars().skip(name.chars().count().saturating_sub(MAX_NAME_CHARS));
    end.map(|c| if c.is_ascii_alphanumeric() || ".-".contains(c) { c } else { '_' }).collect()
}
