//! The conversations that Gemini has saved, in `tmp/PROJECT/chats` of its folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::tools::{self, ToolUse};
use super::transcript::FILLER;
use crate::Imported;
use crate::follower::{Follower, Stateless};
use crate::saved::{self, inside};
use live_model::call;
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_os::lines;
use live_store::Change;

/// How the messages begin that Gemini writes in the user's name.
const OWN_MESSAGES: [&str; 2] = ["<session_context>", "User has manually exited Plan Mode"];

/// Each project's own folder, and the folder of its chats.
fn projects(user_dir: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    inside(user_dir.join("tmp")).filter_map(|folder| {
        Some((lines::read_file(folder.join(".project_root")).ok()?.trim().into(), folder.join("chats")))
    })
}

/// Those that were begun in `cwd`, newest first.
pub fn list(user_dir: &Path, cwd: &Path) -> Vec<Conversation> {
    saved::newest(projects(user_dir).filter(|(root, _)| root == cwd).flat_map(|(_, chats)| inside(chats)), describe)
}

fn describe(path: &Path) -> Option<Conversation> {
    let mut lines = saved::opening_json(path);
    let id = lines.next().filter(|about| about["kind"] != "subagent")?["sessionId"].as_str()?.into();
    Some(Conversation { id, title: lines.find_map(|line| prompt(&line))?, ..Conversation::default() })
}

/// The prompt in a message, unless Gemini wrote that message itself.
fn prompt(message: &Value) -> Option<String> {
    let typed = message.get("displayContent").unwrap_or(&message["content"]);
    let text = typed.as_str().unwrap_or(text_of(&typed[0]["text"])).trim();
    let is_typed =
        message["type"] == "user" && !text.is_empty() && !OWN_MESSAGES.iter().any(|own| text.starts_with(own));
    is_typed.then(|| text.into())
}

/// A conversation's folder and transcript.
pub fn find(user_dir: &Path, conversation: &str) -> Option<(PathBuf, PathBuf)> {
    let ending = format!("-{}.jsonl", conversation.get(..8)?);
    let is_it = |path: &PathBuf| {
        path.to_string_lossy().ends_with(&ending) && describe(path).is_some_and(|found| found.id == conversation)
    };
    projects(user_dir).find_map(|(root, chats)| Some((root, inside(chats).filter(is_it).min()?)))
}

pub fn import(user_dir: &Path, conversation: &str) -> Option<Imported> {
    let (cwd, path) = find(user_dir, conversation)?;
    // A message is appended again whenever it changes. Its last version counts, in its first place.
    let (mut messages, mut places) = (Vec::new(), HashMap::new());
    let gaps = Follower::<Stateless>::new(&path).read(|_, line, _| {
        let message = json::parse(line.bytes)?;
        if let Some(id) = message["id"].as_str() {
            let place = *places.entry(id.to_owned()).or_insert(messages.len());
            messages.resize(messages.len().max(place + 1), Vec::new());
            messages[place] = changes(&message, &cwd);
        }
        Ok(())
    });
    let changes = saved::turns(gaps.into_iter().chain(messages.into_iter().flatten()));
    Some(Imported { cwd, changes })
}

fn changes(message: &Value, cwd: &Path) -> Vec<Change> {
    let mut events = Vec::from_iter(prompt(message).map(|text| NewEvent::new(Body::Prompt { text })));
    let reply = tools::content_text(&message["content"]);
    if message["type"] == "gemini" && !reply.trim().is_empty() && reply != FILLER {
        events.push(NewEvent::new(Body::Reply { text: reply }).once(format!("reply:{}", text_of(&message["id"]))));
    }
    let mut changes = Vec::from_iter(events.into_iter().map(Change::from));
    for made in items_of(&message["toolCalls"]) {
        let [id, tool] = ["id", "name"].map(|field| text_of(&made[field]).to_owned());
        let response = &made["result"][0]["functionResponse"]["response"];
        let (ok, output) = tools::outcome(&tool, response["error"].as_str().unwrap_or(text_of(&response["output"])));
        let result = call::result(&id, ok && made["status"] == "success", &output);
        let tool_use = ToolUse { id, tool, input: made["args"].clone(), cwd: cwd.into(), subagent: None };
        changes.extend([tool_use.call().event().into(), result.into()]);
        changes.extend(outcome(&tool_use.id, made));
    }
    saved::dated(saved::timestamp(message), changes)
}

/// The pictures and the task list of an entry in a message's `toolCalls`.
pub fn outcome(call: &str, made: &Value) -> Vec<Change> {
    let tasks = tools::tasks(text_of(&made["name"]), &made["args"]).filter(|_| made["status"] == "success");
    Change::pictures(call, None, &made["result"]).into_iter().chain(tasks).collect()
}
