//! Claude's `user` and `assistant` messages as events. Its stream and its transcript hold the same ones.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{tasks, tools};
use crate::follower::{Follower, Stateless};
use crate::{Imported, saved};
use live_model::call;
use live_model::event::{Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_store::Change;

/// The thinking, replies, calls and results in one message.
pub fn events(line: &Value, cwd: &Path) -> Vec<NewEvent> {
    let mut events = Vec::new();
    for block in items_of(&line["message"]["content"]) {
        let kind = text_of(&block["type"]);
        let text = text_of(&block[kind]).trim().to_owned();
        match (text_of(&line["type"]), kind) {
            ("assistant", "thinking") if !text.is_empty() => events.push(NewEvent::new(Body::Thinking { text })),
            ("assistant", "text") if !text.is_empty() && line["message"]["model"] != "<synthetic>" => {
                events.push(NewEvent::new(Body::Reply { text }));
            }
            ("assistant", "tool_use") => {
                events.push(
                    tools::call(text_of(&block["id"]), text_of(&block["name"]), &block["input"], cwd, None).event(),
                );
            }
            ("user", "tool_result") => {
                let (id, output) = (text_of(&block["tool_use_id"]), tools::output(&block["content"]));
                events.push(call::result(id, block["is_error"] != true, &output));
                events.extend(tools::file_diff(id, line.get("tool_use_result").unwrap_or(&line["toolUseResult"])));
            }
            _ => {}
        }
    }
    events
}

/// The pictures in the results of one message.
pub fn pictures(line: &Value, subagent: Option<&str>) -> Vec<Change> {
    let results = items_of(&line["message"]["content"]).iter().filter(|block| block["type"] == "tool_result");
    results.flat_map(|block| Change::pictures(text_of(&block["tool_use_id"]), subagent, &block["content"])).collect()
}

/// The input and output tokens of a message or a turn. Input includes cached tokens.
pub fn tokens(usage: &Value) -> (i64, i64) {
    let count = |field: &str| usage[field].as_i64().unwrap_or(0);
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"].map(count);
    (input.into_iter().fold(0, i64::saturating_add), count("output_tokens"))
}

/// The prompt in a `user` line, unless Claude wrote that line itself.
pub(super) fn prompt(line: &Value) -> Option<String> {
    if line["type"] != "user" || line["isMeta"] == true || line["isCompactSummary"] == true {
        return None;
    }
    let content = &line["message"]["content"];
    let blocks: Vec<_> = items_of(content).iter().filter_map(|block| block["text"].as_str()).collect();
    let text = content.as_str().map_or_else(|| blocks.join("\n"), str::to_owned);
    let own = ["<command-", "<local-command-", "<task-notification>", "<system-reminder>", "[Request interrupted"];
    (!text.is_empty() && !own.iter().any(|start| text.starts_with(start))).then_some(text)
}

pub fn import(config_dir: &Path, conversation: &str) -> Result<Option<Imported>> {
    let projects = std::fs::read_dir(config_dir.join("projects")).into_iter().flatten().flatten();
    let mut paths = projects.map(|project| project.path().join(format!("{conversation}.jsonl")));
    let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
    // The follower would only leave a notice, and a file that cannot be opened should fail the import.
    std::fs::File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let (mut cwd, mut open) = (None::<PathBuf>, HashMap::new());
    let changes = Follower::<Stateless>::new(&path).read(|_, line, changes| {
        let line = json::parse(line.bytes)?;
        let Some(folder) = line["cwd"].as_str().filter(|_| line["isSidechain"] != true) else { return Ok(()) };
        let mut found = events(&line, cwd.get_or_insert_with(|| folder.into()));
        found.extend(prompt(&line).map(|text| NewEvent::new(Body::Prompt { text })));
        let mut outcomes = pictures(&line, None);
        if !outcomes.is_empty() {
            saved::drop_old_pictures(changes);
        }
        for event in &found {
            match &event.content.body {
                Body::ToolCall { call, tool, input, .. } => {
                    open.insert(call.clone(), tools::call(call, tool, input, Path::new(folder), None));
                }
                Body::ToolResult { call, ok, .. } if let Some(call) = open.remove(call) => {
                    outcomes.extend(tasks::change(&call, &line["toolUseResult"]).filter(|_| *ok));
                }
                _ => {}
            }
        }
        let found = found.into_iter().map(Into::into).chain(outcomes).collect();
        changes.extend(saved::dated(saved::timestamp(&line), found));
        Ok(())
    });
    // This drops the cursor: a resumed Claude sets its own.
    Ok(cwd.map(|cwd| Imported { cwd, changes: saved::turns(changes) }))
}
