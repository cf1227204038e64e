//! The conversations that Copilot has saved, in `session-state` of its folder.

use std::path::{Path, PathBuf};

use live_capture::Imported;
use live_capture::copilot::{FORMAT, transcript};
use live_capture::saved::{self, inside};
use live_model::conversation::Conversation;

/// The folder in which a conversation was begun.
fn cwd_of(path: &Path) -> Option<PathBuf> {
    saved::opening_json(path).next()?["data"]["context"]["cwd"].as_str().map(Into::into)
}

/// Those that were begun in `cwd`, newest first.
pub fn list(folder: &Path, cwd: &Path) -> Vec<Conversation> {
    saved::newest(inside(folder.join("session-state")).map(|saved| saved.join("events.jsonl")), |path| {
        cwd_of(path).filter(|begun_in| begun_in == cwd)?;
        let title = saved::opening_json(path).find_map(|line| transcript::prompt(&line).map(Into::into))?;
        Some(Conversation { id: path.parent()?.file_name()?.to_str()?.into(), title, ..Conversation::default() })
    })
}

pub fn import(folder: &Path, conversation: &str) -> Option<Imported> {
    let path = transcript::path(folder, conversation);
    Some(FORMAT.import(&path, cwd_of(&path)?))
}
