//! The chats that Cursor has saved. Its terminal and its ACP mode keep theirs apart, and neither opens the other's.
//!
//! A chat's database has a private format, so its turns are read from the transcript that Cursor writes for hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::acp;
use live_capture::{Imported, saved};
use live_model::clock::Millis;
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{items_of, text_of};
use live_model::{call, summary};
use live_os::env;

/// How a prompt is dated, up to the zone: `Sunday, Aug 2, 2026, 3:51 AM (UTC-7)`.
const TIME_FORMAT: &str = "%A, %b %d, %Y, %I:%M %p";

struct Chat {
    id: String,
    meta: Value,
    file: PathBuf,
}

fn config_dir() -> Option<PathBuf> {
    let of_xdg = || env::text("XDG_CONFIG_HOME").map(|folder| Path::new(&folder).join("cursor"));
    env::text("CURSOR_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(of_xdg)
        .or_else(|| Some(env::user_home().ok()?.join(".cursor")))
}

/// The folders that hold the chats of Cursor's terminal, one for each workspace.
fn terminal_stores() -> impl Iterator<Item = PathBuf> {
    config_dir().into_iter().flat_map(|folder| saved::inside(folder.join("chats")))
}

fn stores() -> impl Iterator<Item = PathBuf> {
    terminal_stores().chain(config_dir().map(|folder| folder.join("acp-sessions")))
}

pub fn began_in_terminal(id: &str) -> bool {
    terminal_stores().any(|store| store.join(id).is_dir())
}

impl Chat {
    fn at(folder: PathBuf) -> Option<Self> {
        let (id, file) = (folder.file_name()?.to_str()?.into(), folder.join("meta.json"));
        folder.is_dir().then(|| Self { id, meta: saved::json_file(&file), file })
    }

    fn updated_at(&self) -> Millis {
        self.meta["updatedAtMs"].as_i64().or_else(|| saved::modified_at(&self.file)).unwrap_or_default()
    }

    /// A workspace's folder has a name that cannot be made from its path for certain, so all are tried.
    fn transcript(&self) -> Option<PathBuf> {
        let name = format!("{0}/{0}.jsonl", self.id);
        let projects = saved::inside(env::user_home().ok()?.join(".cursor/projects"));
        projects.map(|project| project.join("agent-transcripts").join(&name)).find(|path| path.is_file())
    }

    fn title(&self) -> Option<String> {
        let first_prompt = || saved::opening_json(&self.transcript()?).find_map(|line| prompt(&line));
        summary::title(text_of(&self.meta["title"])).or_else(|| summary::title(&first_prompt()?))
    }
}

/// The chats of `cwd` in these stores, newest first.
fn chats(stores: impl Iterator<Item = PathBuf>, cwd: &Path) -> Vec<Chat> {
    let is_offered = |Chat { meta, .. }: &Chat| {
        Path::new(text_of(&meta["cwd"])) == cwd && meta["hasConversation"] != false && meta["isSubagent"] != true
    };
    let mut chats: Vec<_> = stores.flat_map(saved::inside).filter_map(Chat::at).filter(is_offered).collect();
    chats.sort_by_cached_key(|chat| std::cmp::Reverse(chat.updated_at()));
    chats
}

/// The chat that `cursor-agent --continue` opens in `cwd`.
pub fn last_in(cwd: &Path) -> Option<String> {
    chats(terminal_stores(), cwd).into_iter().next().map(|chat| chat.id)
}

pub fn list(cwd: &Path) -> Vec<Conversation> {
    let describe = |chat: Chat| {
        let (title, updated_at) = (chat.title().unwrap_or_else(|| "Untitled".into()), chat.updated_at());
        Conversation { id: chat.id, title, updated_at, ..Conversation::default() }
    };
    chats(stores(), cwd).into_iter().take(saved::MAX_LISTED).map(describe).collect()
}

pub fn import(id: &str) -> Option<Imported> {
    let chat = stores().find_map(|store| Chat::at(store.join(id)).filter(|chat| chat.id == id))?;
    let cwd = chat.meta["cwd"].as_str().map(PathBuf::from).or_else(|| std::env::current_dir().ok())?;
    let mut at = chat.meta["createdAtMs"].as_i64().unwrap_or_default();
    let Some(path) = chat.transcript() else {
        let notice = NewEvent::notice("Cursor has no transcript of this chat, so its earlier turns are not shown");
        return Some(Imported { cwd, changes: vec![NewEvent { at, ..notice }.into()] });
    };
    let mut all = Vec::new();
    for (number, line) in saved::json_lines(&path).enumerate() {
        // Only prompts are dated, and only to the minute.
        at = at.max(prompt_time(&line).unwrap_or(at));
        let events = events(&line, &format!("{id}:{number}"), &cwd);
        all.extend(events.into_iter().map(|event| NewEvent { at, ..event }.into()));
    }
    Some(Imported { cwd, changes: saved::turns(all) })
}

fn text(line: &Value) -> String {
    let content = &line["message"]["content"];
    let blocks = items_of(content).iter().filter_map(|block| block["text"].as_str());
    Vec::from_iter(content.as_str().into_iter().chain(blocks)).join("\n")
}

fn prompt(line: &Value) -> Option<String> {
    (line["role"] == "user").then(|| saved::within_tag(&text(line), "user_query").into())
}

fn prompt_time(line: &Value) -> Option<Millis> {
    let text = Some(line).filter(|line| line["role"] == "user").map(text)?;
    let (stamp, _) = text.split_once("<timestamp>")?.1.split_once(")</timestamp>")?;
    let (local, offset) = stamp.split_once(" (UTC")?;
    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let minutes = i32::from(minutes.parse::<u8>().ok()?) * if offset.starts_with('-') { -1 } else { 1 };
    let offset = jiff::tz::Offset::from_seconds((i32::from(hours) * 60 + minutes) * 60).ok()?;
    Some(offset.to_timestamp(jiff::civil::DateTime::strptime(TIME_FORMAT, local).ok()?).ok()?.as_millisecond())
}

/// Calls have no ids, so they are numbered after `line_id`.
fn events(line: &Value, line_id: &str, cwd: &Path) -> Vec<NewEvent> {
    if line["role"] != "assistant" {
        return Vec::from_iter(prompt(line).map(|text| NewEvent::new(Body::Prompt { text })));
    }
    // The mark stands for thinking that Cursor has left out.
    let reply = text(line).trim_end().trim_end_matches("[REDACTED]").trim().to_owned();
    let mut events = Vec::from_iter((!reply.is_empty()).then(|| NewEvent::new(Body::Reply { text: reply })));
    let calls = items_of(&line["message"]["content"]).iter().filter(|block| block["type"] == "tool_use");
    for (number, made) in calls.enumerate() {
        let id = format!("{line_id}.{number}");
        let tool = match text_of(&made["name"]).to_ascii_lowercase() {
            name if name == "strreplace" => "edit".into(),
            name => name,
        };
        events.push(acp::saved_call(&id, &tool, &made["input"], cwd));
        events.push(call::unfinished(&id, "Cursor's transcript has none"));
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_dated_in_the_zone_that_it_names() {
        for (stamp, expected) in [
            ("Sunday, Aug 2, 2026, 3:51 AM (UTC-7)", Some("2026-08-02T10:51:00Z")),
            ("Monday, Oct 12, 2026, 12:05 PM (UTC+5:30)", Some("2026-10-12T06:35:00Z")),
            ("Monday, Oct 12, 2026, 11:05 PM (UTC-3:30)", Some("2026-10-13T02:35:00Z")),
            ("Monday, Oct 12, 2026, 12:05 AM (UTC)", Some("2026-10-12T00:05:00Z")),
            ("yesterday (UTC+99999)", None),
        ] {
            let content = format!("<timestamp>{stamp}</timestamp>\n<user_query>\nhi\n</user_query>");
            let line = serde_json::json!({"role": "user", "message": {"content": content}});
            assert_eq!(prompt_time(&line), expected.and_then(|time| saved::time(&time.into())), "{stamp}");
            assert_eq!(prompt(&line).unwrap(), "hi");
        }
    }
}
