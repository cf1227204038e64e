//! The conversations that Qwen has saved, in `projects/PROJECT/chats` of its folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::acp;
use crate::command_line::{Grammar, Parser};
use crate::continuation::{Continuation, Wanted, is_uuid};
use live_capture::Imported;
use live_capture::follower::{Follower, Stateless};
use live_capture::saved::{self, inside};
use live_model::call;
use live_model::conversation::Conversation;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_os::env;

/// Moves Qwen's folder.
pub const HOME: &str = "QWEN_HOME";
const GRAMMAR: Grammar =
    Grammar { short_names: &[('c', "continue"), ('r', "resume")], with_value: "resume", ..Grammar::of(Parser::Yargs) };

pub fn continuation(args: &[String]) -> Option<Continuation> {
    let line = GRAMMAR.parse(args);
    let is_alone = |words| line.flags.iter().filter(|flag| flag.words == words).count() == 1;
    let flag = line
        .flag("continue resume")
        .filter(|flag| is_alone(flag.words.clone()) && !line.has("forksession worktree"))?;
    let wanted = match (flag.name.as_str(), flag.value.as_deref()) {
        ("continue", None) => Wanted::Newest,
        ("resume", None | Some("")) => Wanted::Picked,
        ("resume", Some(id)) if is_uuid(id) => Wanted::Id(id.into()),
        _ => return None,
    };
    Some(Continuation::new(wanted, flag.words.clone()))
}

/// Each project's folder of chats.
fn chats(account: Option<&Path>) -> Result<impl Iterator<Item = PathBuf>> {
    let home = account.map(PathBuf::from).or(env::text(HOME).map(Into::into));
    let home = home.map_or_else(|| env::user_home().map(|home| home.join(".qwen")), Ok)?;
    Ok(inside(home.join("projects")).map(|project| project.join("chats")))
}

/// Those that were begun in `cwd`, newest first.
pub fn list(cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
    Ok(saved::newest(chats(account)?.flat_map(inside), |path| {
        let mut here = saved::opening_json(path).take_while(|line| Path::new(text_of(&line["cwd"])) == cwd);
        let title = here.find_map(|line| prompt(&line))?;
        Some(Conversation { id: path.file_stem()?.to_str()?.into(), title, ..Conversation::default() })
    }))
}

fn prompt(line: &Value) -> Option<String> {
    let is_typed = line["type"] == "user" && line["provenance"].as_str().is_none_or(|from| from == "real_user");
    line["message"]["parts"][0]["text"].as_str().filter(|_| is_typed).map(Into::into)
}

pub fn import(conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
    let mut paths = chats(account)?.map(|folder| folder.join(format!("{conversation}.jsonl")));
    let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
    let mut cwd = None::<PathBuf>;
    let changes = Follower::<Stateless>::new(&path).read(|_, line, changes| {
        let line = json::parse(line.bytes)?;
        let Some(folder) = line["cwd"].as_str() else { return Ok(()) };
        let (cwd, at) = (cwd.get_or_insert_with(|| folder.into()), saved::timestamp(&line));
        let parts = items_of(&line["message"]["parts"]).iter().filter_map(|part| event(&line, part, cwd));
        let events = prompt(&line).map(|text| NewEvent::new(Body::Prompt { text })).into_iter().chain(parts);
        changes.extend(events.map(|event| NewEvent { at: at.unwrap_or(event.at), ..event }.into()));
        Ok(())
    });
    Ok(cwd.map(|cwd| Imported { cwd, changes: saved::turns(changes) }))
}

fn event(line: &Value, part: &Value, cwd: &Path) -> Option<NewEvent> {
    let (asked, result) = (&part["functionCall"], &part["functionResponse"]);
    if let Some(id) = asked["id"].as_str() {
        return Some(acp::saved_call(id, text_of(&asked["name"]), &asked["args"], cwd));
    }
    if let Some(id) = result["id"].as_str() {
        let error = result["response"]["error"].as_str();
        return Some(call::result(id, error.is_none(), error.unwrap_or(text_of(&result["response"]["output"]))));
    }
    let text = Some(text_of(&part["text"]).trim().to_owned())
        .filter(|text| !text.is_empty() && line["type"] == "assistant")?;
    Some(NewEvent::new(if part["thought"] == true { Body::Thinking { text } } else { Body::Reply { text } }))
}
