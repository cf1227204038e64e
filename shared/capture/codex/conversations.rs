//! The conversations that Codex has saved.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::author::Author;
use super::rollout::Rollout;
use crate::saved::{self, inside};
use live_model::conversation::Conversation;
use live_model::event::Body;
use live_store::Change;

/// A rollout names its folder within this many bytes, ahead of some 40 KB of instructions.
const FOLDER_WITHIN: u64 = 8192;

/// Every file under Codex's `sessions/YEAR/MONTH/DAY` folders.
pub fn files(sessions: &Path) -> impl Iterator<Item = PathBuf> {
    inside(sessions.into()).flat_map(inside).flat_map(inside).flat_map(inside)
}

/// Those that were begun in `cwd`, newest first.
pub fn list(sessions: &Path, cwd: &Path) -> Vec<Conversation> {
    let folder = json!(cwd.to_string_lossy());
    saved::newest(files(sessions), |path| {
        // All projects' rollouts are in one tree, so most are ruled out without being parsed.
        let mut start = Vec::new();
        std::fs::File::open(path).ok()?.take(FOLDER_WITHIN).read_to_end(&mut start).ok()?;
        String::from_utf8_lossy(&start).contains(&folder.to_string()).then_some(())?;
        let about = saved::opening_json(path).next()?["payload"].take();
        (about["cwd"] == folder && about["parent_thread_id"].is_null() && !about["source"].is_object()).then_some(())?;
        let (id, is_scripted) = (about["id"].as_str()?.into(), about["source"] == "exec");
        Some(Conversation { id, title: first_prompt(path)?, is_scripted, ..Conversation::default() })
    })
}

fn first_prompt(path: &Path) -> Option<String> {
    let rollout = Rollout { name: "", session: "", author: &Author::default() };
    saved::opening(path).filter_map(|line| rollout.read(0, &line).ok()).flatten().find_map(|change| {
        let Change::Event(event) = change else { return None };
        if let Body::Prompt { text } = event.content.body { Some(text) } else { None }
    })
}
