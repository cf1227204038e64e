//! The conversations that Pi has saved: one file of JSON lines for each, whose entries form a tree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::tools::{TOOLS, agent_dir};
use live_capture::{Imported, saved};
use live_model::call;
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_os::{env, lines, paths};
use live_store::Change;

pub fn is_id(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// The one folder for all projects' conversations, if the user has chosen one.
fn chosen_folder(agent_dir: &Path, cwd: &Path) -> Option<PathBuf> {
    let in_settings = |folder: &Path| {
        let settings = json::parse(lines::read_file(folder.join("settings.json")).ok()?.as_bytes()).ok()?;
        settings["sessionDir"].as_str().map(String::from)
    };
    let chosen = env::text("PI_CODING_AGENT_SESSION_DIR").or_else(|| in_settings(&cwd.join(".pi")));
    chosen.or_else(|| in_settings(agent_dir)).map(|folder| paths::resolve(cwd, &folder))
}

/// Those that were begun in `cwd`, newest first.
pub fn list(cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
    let agent_dir = agent_dir(account)?;
    let name = format!("--{}--", cwd.to_string_lossy().trim_start_matches('/').replace(['/', '\\', ':'], "-"));
    let folder = chosen_folder(&agent_dir, cwd).unwrap_or_else(|| agent_dir.join("sessions").join(name));
    Ok(saved::newest(saved::inside(folder), |path| {
        let mut entries = saved::opening_json(path);
        let header = entries.next().filter(|header| Path::new(text_of(&header["cwd"])) == cwd)?;
        let title = text(&entries.find(|entry| entry["message"]["role"] == "user")?["message"]);
        Some(Conversation { id: header["id"].as_str()?.into(), title, ..Conversation::default() })
    }))
}

pub fn import(conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
    let agent_dir = agent_dir(account)?;
    let chosen = chosen_folder(&agent_dir, &std::env::current_dir().unwrap_or_default());
    let ending = format!("_{conversation}.jsonl");
    let mut files = chosen.into_iter().chain(saved::inside(agent_dir.join("sessions"))).flat_map(saved::inside);
    let Some(path) = files.find(|path| path.to_string_lossy().ends_with(&ending)) else { return Ok(None) };
    let entries = Vec::from_iter(saved::json_lines(&path));
    let Some(cwd) = entries.first().and_then(|header| header["cwd"].as_str()).map(PathBuf::from) else {
        return Ok(None);
    };
    let of_entry = |entry: &Value| {
        let (at, message) = (saved::timestamp(entry).unwrap_or_default(), &entry["message"]);
        let mut changes = Vec::from_iter(events(message, &cwd).into_iter().map(Change::from));
        if let Some(call) = message["toolCallId"].as_str() {
            changes.extend(Change::pictures(call, None, &message["content"]));
        }
        saved::dated(Some(at), changes)
    };
    let changes = saved::turns(current_branch(&entries).into_iter().flat_map(of_entry));
    Ok(Some(Imported { cwd, changes }))
}

/// The entries that lead to the newest. `/tree` leaves the other branches in the file.
fn current_branch(entries: &[Value]) -> Vec<&Value> {
    let mut by_id: HashMap<_, _> = entries.iter().map(|entry| (text_of(&entry["id"]), entry)).collect();
    let mut branch =
        Vec::from_iter(std::iter::successors(entries.last(), |entry| by_id.remove(entry["parentId"].as_str()?)));
    branch.reverse();
    branch
}

fn text(message: &Value) -> String {
    let blocks = items_of(&message["content"]).iter().filter_map(|block| block["text"].as_str());
    Vec::from_iter(message["content"].as_str().into_iter().chain(blocks)).join("\n")
}

fn events(message: &Value, cwd: &Path) -> Vec<NewEvent> {
    let of_block = |block: &Value| {
        let filled = |name: &str| Some(text_of(&block[name]).trim().to_owned()).filter(|text| !text.is_empty());
        match text_of(&block["type"]) {
            "text" => Some(NewEvent::new(Body::Reply { text: filled("text")? })),
            "thinking" => Some(NewEvent::new(Body::Thinking { text: filled("thinking")? })),
            "toolCall" => {
                Some(TOOLS.call(text_of(&block["id"]), text_of(&block["name"]), &block["arguments"], cwd).event())
            }
            _ => None,
        }
    };
    match text_of(&message["role"]) {
        "user" => vec![NewEvent::new(Body::Prompt { text: text(message) })],
        "assistant" => items_of(&message["content"]).iter().filter_map(of_block).collect(),
        "toolResult" => vec![call::result(text_of(&message["toolCallId"]), message["isError"] != true, &text(message))],
        _ => Vec::new(),
    }
}
