//! The conversations that OpenCode has saved. They are in a database of its own, so its command line is asked.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::args::GRAMMAR;
use super::tools::{DATA_HOME, TOOLS, data_home};
use crate::acp;
use crate::continuation::{Continuation, Wanted};
use live_capture::{Imported, saved};
use live_model::call;
use live_model::conversation::Conversation;
use live_model::event::Body;
use live_model::json::{items_of, text_of};
use live_model::summary;
use live_os::program;
use live_store::Change;

pub fn continuation(args: &[String]) -> Option<Continuation> {
    let line = GRAMMAR.parse(args);
    // An operand is a subcommand, or another folder.
    let flag = line.flag("continue session").filter(|_| line.operands.is_empty() && !line.has("fork"))?;
    let wanted = match (flag.name.as_str(), &flag.value) {
        ("continue", None) => Wanted::Newest,
        ("session", Some(id)) if is_id(id) => Wanted::Id(id.clone()),
        _ => return None,
    };
    Some(Continuation::new(wanted, flag.words.clone()))
}

fn is_id(word: &str) -> bool {
    word.strip_prefix("ses_").is_some_and(|rest| rest.chars().all(|c| c.is_ascii_alphanumeric()))
}

/// Those that were begun in `cwd`, newest first.
pub fn list(cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
    let listed = ask(&["session", "list", "--format=json"], cwd, account)?;
    let describe = |found: &Value| {
        let (id, title) = (found["id"].as_str()?.into(), summary::title(text_of(&found["title"]))?);
        Some(Conversation { id, title, updated_at: found["updated"].as_i64()?, ..Conversation::default() })
    };
    let here = items_of(&listed).iter().filter(|found| Path::new(text_of(&found["directory"])) == cwd);
    Ok(here.filter_map(describe).take(saved::MAX_LISTED).collect())
}

pub fn import(conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
    if !is_id(conversation) {
        return Ok(None);
    }
    let exported = ask(&["export", conversation], Path::new("/"), account)?;
    let Some(cwd) = exported["info"]["directory"].as_str().map(PathBuf::from) else { return Ok(None) };
    let of_message = |message: &Value| {
        let (about, parts) = (&message["info"], items_of(&message["parts"]));
        let at = about["time"]["created"].as_i64().unwrap_or_default();
        saved::dated(Some(at), parts.iter().flat_map(|part| changes(about["role"] == "user", part, &cwd)).collect())
    };
    let changes = saved::turns(items_of(&exported["messages"]).iter().flat_map(of_message));
    Ok(Some(Imported { cwd, changes }))
}

fn changes(is_user: bool, part: &Value, cwd: &Path) -> Vec<Change> {
    let (text, state) = (text_of(&part["text"]).trim().to_owned(), &part["state"]);
    match text_of(&part["type"]) {
        "tool" => {
            let (id, tool, ok) = (text_of(&part["callID"]), text_of(&part["tool"]), state["status"] == "completed");
            let output = state["error"].as_str().unwrap_or(text_of(&state["output"]));
            let events = [TOOLS.call(id, tool, &state["input"], cwd).event(), call::result(id, ok, output)];
            let pictures = Change::pictures(id, None, &state["attachments"]);
            let tasks = Change::tasks(&state["input"]["todos"], "content").filter(|_| ok && tool == "todowrite");
            events.into_iter().map(Into::into).chain(pictures).chain(tasks).collect()
        }
        _ if text.is_empty() || part["synthetic"] == true => Vec::new(),
        "text" if is_user => vec![Body::Prompt { text }.into()],
        "text" => vec![Body::Reply { text }.into()],
        "reasoning" => vec![Body::Thinking { text }.into()],
        _ => Vec::new(),
    }
}

/// The JSON that OpenCode prints, or null if it has none. It is not started unless it has been used before.
fn ask(args: &[&str], cwd: &Path, account: Option<&Path>) -> Result<Value> {
    let data = account.map_or_else(data_home, |folder| Ok(folder.into()))?;
    let Some(program) = program::find("opencode".as_ref()).ok().filter(|_| data.join("opencode").is_dir()) else {
        return Ok(Value::Null);
    };
    // `--pure` keeps the project's plugins from running.
    acp::ask(Command::new(program).arg("--pure").args(args).current_dir(cwd).env("PWD", cwd).env(DATA_HOME, data))
}
