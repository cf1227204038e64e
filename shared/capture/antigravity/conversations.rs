//! The conversations that Antigravity has saved. A transcript does not name its folder, so two other files are read for that.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{tools, transcript};
use crate::{Hook, Imported, saved};
use live_model::call;
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{items_of, text_of};
use live_store::Change;

/// From the user's home.
const STATE_DIR: &str = ".gemini/antigravity-cli";

fn transcript_path(home: &Path, id: &str) -> PathBuf {
    home.join(STATE_DIR).join("brain").join(id).join(".system_generated/logs/transcript_full.jsonl")
}

/// Each folder with the conversation that `agy --continue` opens there.
fn last_of_each_folder(home: &Path) -> Vec<(PathBuf, String)> {
    let noted = saved::json_file(&home.join(STATE_DIR).join("cache/last_conversations.json"));
    noted.as_object().into_iter().flatten().map(|(folder, id)| (folder.into(), text_of(id).into())).collect()
}

/// Each folder with a conversation that was used there, oldest first. The history has a line for each typed prompt,
/// which names the conversation from its second prompt on.
fn uses(home: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    let used = |line: Value| Some((line["workspace"].as_str()?.into(), line["conversationId"].as_str()?.into()));
    saved::json_lines(&home.join(STATE_DIR).join("history.jsonl")).filter_map(used).chain(last_of_each_folder(home))
}

pub fn last_in(home: &Path, cwd: &Path) -> Option<String> {
    last_of_each_folder(home).into_iter().find(|(folder, id)| folder == cwd && !id.is_empty()).map(|(_, id)| id)
}

/// Those that were used in `cwd`, newest first.
pub fn list(home: &Path, cwd: &Path) -> Vec<Conversation> {
    let ids: BTreeSet<_> = uses(home).filter(|(folder, _)| folder == cwd).map(|(_, id)| id).collect();
    saved::newest(ids.iter().map(|id| transcript_path(home, id)), |path| {
        let title = transcript::prompt_text(&saved::opening_json(path).find(transcript::is_prompt)?).into();
        let id = path.ancestors().nth(3)?.file_name()?.to_str()?.into();
        Some(Conversation { id, title, ..Conversation::default() })
    })
}

/// agy resumes a conversation in any folder, so one whose folder is not known gets the current one.
pub fn import(home: &Path, id: &str) -> Option<Imported> {
    let path = Some(transcript_path(home, id)).filter(|path| path.is_file())?;
    let used = uses(home).filter(|(_, used)| used == id).last();
    let cwd = used.map(|(folder, _)| folder).or_else(|| std::env::current_dir().ok())?;
    Some(Imported { changes: turns(&path, id, &cwd), cwd })
}

/// The turns before the hook's own, if its conversation was chosen inside agy and is new to the session.
pub fn earlier_turns(hook: &Hook) -> Vec<Change> {
    saved::earlier_turns_of(hook, hook.text("conversationId"), |id| {
        let cwd = PathBuf::from(hook.store?.session(hook.session).ok()?.cwd);
        let mut changes = turns(Path::new(hook.text("transcriptPath")), id, &cwd);
        let is_prompt = |change: &Change| matches!(change, Change::Event(event) if matches!(event.content.body, Body::Prompt { .. }));
        changes.truncate(changes.iter().rposition(is_prompt)?);
        (!changes.is_empty()).then_some(Imported { cwd, changes })
    })
}

fn turns(path: &Path, id: &str, cwd: &Path) -> Vec<Change> {
    let (mut all, mut open, mut at) = (Vec::new(), VecDeque::<String>::new(), 0);
    let unfinished = |call: String| call::unfinished(&call, "the turn ended");
    for step in saved::json_lines(path) {
        let mut events = Vec::new();
        if transcript::is_prompt(&step) || transcript::is_response(&step) {
            all.extend(open.drain(..).map(|call| NewEvent { at, ..unfinished(call) }));
            events.extend(transcript::words(&step, id, &[]));
            for (number, made) in items_of(&step["tool_calls"]).iter().enumerate() {
                let call = format!("{id}:{}.{number}", transcript::index(&step));
                events.push(tools::call(call.clone(), text_of(&made["name"]), &made["args"], cwd, None).event());
                open.push_back(call);
            }
        } else if step["source"] == "MODEL" {
            // A result names no call, but results come in the order of their calls.
            let result = |call: String| call::result(&call, step["status"] != "ERROR", text_of(&step["content"]));
            events.extend(open.pop_front().map(result));
        }
        at = saved::time(&step["created_at"]).unwrap_or(at);
        all.extend(events.into_iter().map(|event| NewEvent { at, ..event }));
    }
    all.extend(open.into_iter().map(|call| NewEvent { at, ..unfinished(call) }));
    saved::turns(all.into_iter().map(Into::into))
}
