//! Files that go with a message. They are kept until the session is deleted.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use live_model::refusal::Refusal;
use live_model::{picture, text};
use live_os::home;

use crate::serve::app::App;

const MAX_SESSION_BYTES: u64 = 500 << 20;
/// A larger picture gets no thumbnail in the timeline, which would have to load all of it.
const MAX_SHOWN_BYTES: usize = 8 << 20;
const MAX_NAME_CHARS: usize = 80;

pub fn add(app: &App, session: &str, name: &str, content: &[u8]) -> Result<PathBuf> {
    app.store()?.running_session(session)?;
    let folder = app.home.attachments_dir(session);
    let files = fs::read_dir(&folder).into_iter().flatten().flatten();
    let held: u64 = files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
    ensure!(
        held + content.len() as u64 <= MAX_SESSION_BYTES,
        Refusal::TooLarge(format!("a session's attachments hold at most {} MiB", MAX_SESSION_BYTES >> 20))
    );
    let id = text::short_id(&text::new_id()).to_owned();
    let path = folder.join(format!("{id}-{}", file_name(name)));
    home::replace_file(&path, content)?;
    // The page then finds it among the session's pictures, by the same id. It costs only a thumbnail if this fails.
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase().replace("jpg", "jpeg");
    let (pictures, picture) = (app.home.pictures_dir(session), format!("{id}.{extension}"));
    if content.len() <= MAX_SHOWN_BYTES
        && picture::media_type(&picture).is_some()
        && home::private_dir(&pictures).is_ok()
    {
        let _ = fs::hard_link(&path, pictures.join(picture));
    }
    Ok(path)
}

/// The end of `name`, with its extension, in characters that mean nothing to a path, a shell or an agent.
fn file_name(name: &str) -> String {
    let end = name.chars().skip(name.chars().count().saturating_sub(MAX_NAME_CHARS));
    end.map(|c| if c.is_ascii_alphanumeric() || ".-".contains(c) { c } else { '_' }).collect()
}
