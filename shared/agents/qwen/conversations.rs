//! The conversations that Qwen has saved, in `projects/PROJECT/chats` of its folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::settings;
use live_capture::Imported;
use live_capture::qwen::{FORMAT, transcript};
use live_capture::saved::{self, inside};
use live_model::conversation::Conversation;
use live_model::json::text_of;

/// Each project's folder of chats.
fn chats(account: Option<&Path>) -> Result<impl Iterator<Item = PathBuf>> {
    Ok(inside(settings::user_dir(account)?.join("projects")).map(|project| project.join("chats")))
}

/// Those that were begun in `cwd`, newest first.
pub fn list(cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
    Ok(saved::newest(chats(account)?.flat_map(inside), |path| {
        let mut here = saved::opening_json(path).take_while(|line| Path::new(text_of(&line["cwd"])) == cwd);
        let title = here.find_map(|line| transcript::prompt(&line).map(Into::into))?;
        Some(Conversation { id: path.file_stem()?.to_str()?.into(), title, ..Conversation::default() })
    }))
}

/// The transcript of a conversation.
pub fn find(conversation: &str, account: Option<&Path>) -> Result<Option<PathBuf>> {
    Ok(chats(account)?.map(|folder| folder.join(format!("{conversation}.jsonl"))).find(|path| path.is_file()))
}

pub fn import(conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
    Ok(find(conversation, account)?.and_then(|path| {
        let cwd = saved::opening_json(&path).find_map(|line| line["cwd"].as_str().map(PathBuf::from))?;
        Some(FORMAT.import(&path, cwd))
    }))
}
