//! The conversations that Goose has saved. They are in a database of its own, so its command line is asked.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::settings::ROOT;
use crate::acp;
use live_capture::{Imported, saved};
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{items_of, text_of};
use live_model::{call, summary};
use live_os::program;
use live_store::Change;

/// Those that were begun in `cwd`, newest first.
pub fn list(cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
    let listed = ask(&["list", &format!("--working_dir={}", cwd.display())], account)?;
    let describe = |found: &Value| {
        let (id, title) = (found["id"].as_str()?.into(), summary::title(text_of(&found["name"]))?);
        let updated_at = text_of(&found["updated_at"]).parse().ok().map(jiff::Timestamp::as_millisecond)?;
        Some(Conversation { id, title, updated_at, ..Conversation::default() })
    };
    let is_here = |found: &&Value| Path::new(text_of(&found["working_dir"])) == cwd && found["message_count"] != 0;
    Ok(items_of(&listed).iter().filter(is_here).filter_map(describe).take(saved::MAX_LISTED).collect())
}

pub fn import(conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
    // An id is a date and a number.
    if !conversation.split_once('_').is_some_and(|(day, count)| [day, count].iter().all(|n| n.parse::<u32>().is_ok())) {
        return Ok(None);
    }
    let exported = ask(&["export", &format!("--session-id={conversation}")], account)?;
    let Some(cwd) = exported["working_dir"].as_str().map(PathBuf::from) else { return Ok(None) };
    let of_message = |message: &Value| {
        let at = message["created"].as_i64().unwrap_or_default().saturating_mul(1000);
        let of_part = |part: &Value| {
            let pictures = Change::pictures(text_of(&part["id"]), None, &part["toolResult"]);
            event(message["role"] == "user", part, &cwd).map(Change::from).into_iter().chain(pictures)
        };
        saved::dated(Some(at), items_of(&message["content"]).iter().flat_map(of_part).collect())
    };
    let shown =
        items_of(&exported["conversation"]).iter().filter(|message| message["metadata"]["userVisible"] != false);
    let changes = saved::turns(shown.flat_map(of_message));
    Ok(Some(Imported { cwd, changes }))
}

fn event(is_user: bool, part: &Value, cwd: &Path) -> Option<NewEvent> {
    let (kind, id) = (text_of(&part["type"]), text_of(&part["id"]));
    let text = || Some(text_of(&part[kind]).trim().to_owned()).filter(|text| !text.is_empty());
    let (asked, result) = (&part["toolCall"]["value"], &part["toolResult"]);
    Some(match kind {
        "text" if is_user => NewEvent::new(Body::Prompt { text: text()? }),
        "text" => NewEvent::new(Body::Reply { text: text()? }),
        "thinking" => NewEvent::new(Body::Thinking { text: text()? }),
        "toolRequest" => acp::saved_call(id, text_of(&asked["name"]), &asked["arguments"], cwd),
        "toolResponse" => {
            let output = result["error"].as_str().unwrap_or(text_of(&result["value"]["content"][0]["text"]));
            call::result(id, result["status"] == "success" && result["value"]["isError"] != true, output)
        }
        _ => return None,
    })
}

fn ask(args: &[&str], account: Option<&Path>) -> Result<Value> {
    let Ok(program) = program::find("goose".as_ref()) else { return Ok(Value::Null) };
    let account = account.map(|folder| (ROOT, folder));
    acp::ask(Command::new(program).arg("session").args(args).arg("--format=json").envs(account))
}
