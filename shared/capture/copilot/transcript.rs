//! Copilot's transcript, `events.jsonl`. It holds the events of subagents too, each with its `agentId`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::{assets, tools};
use crate::steps::Steps;
use live_model::call;
use live_model::event::{Body, NewEvent, Outcome};
use live_model::json::{items_of, text_of};
use live_model::meter::ContextUse;
use live_model::text::is_listed;
use live_model::update::Update;
use live_store::Change;

/// Copilot writes its events in batches, about ten times a second. On a busy machine one may take this long.
pub const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);
/// A note named by this and a request's id has the id of the call that Copilot's own prompt asks about.
pub const PROMPTS: &str = "run:copilot.prompt:";
/// The note with the error that has last ended a turn.
pub const ERROR: &str = "run:copilot.error";
/// The note with the key for the end of the running turn.
pub const TURN: &str = "run:copilot.turn";

pub fn path(folder: &Path, conversation: &str) -> PathBuf {
    folder.join("session-state").join(conversation).join("events.jsonl")
}

/// The prompt in a line, unless Copilot or an agent wrote it.
pub fn prompt(line: &Value) -> Option<&str> {
    let is_typed = line["type"] == "user.message" && line["agentId"].is_null();
    line["data"]["content"]
        .as_str()
        .filter(|_| is_typed && line["data"]["source"].as_str().is_none_or(|from| from == "user"))
}

/// A mode under the name that other agents give it.
pub fn mode(name: &Value) -> Option<Change> {
    name.as_str().map(|name| Change::PermissionMode(if name == "interactive" { "default" } else { name }.into()))
}

pub fn read_line(steps: &mut Steps, line: &Value) {
    let (id, data) = (text_of(&line["id"]), &line["data"]);
    let (subagent, kind) = (line["agentId"].as_str(), text_of(&line["type"]));
    let prompt_note = || format!("{PROMPTS}{}", text_of(&data["requestId"]));
    match (kind, subagent) {
        ("assistant.message", _) => step(steps, id, data, subagent),
        ("tool.execution_complete", _) => result(steps, data),
        (assets::LINE_TYPE, _) => assets::note_place(steps, data),
        ("permission.requested", _) => {
            let asked = &data["permissionRequest"];
            // Other prompts ask for more than the call shows, so its allow does not answer them.
            let is_about_call = is_listed("shell write read url mcp path", text_of(&asked["kind"]))
                && asked["requestSandboxBypass"] != true;
            steps
                .changes
                .push(Change::note(prompt_note(), if is_about_call { text_of(&asked["toolCallId"]) } else { "" }));
        }
        ("permission.completed", _) => {
            let outcome = text_of(&data["result"]["kind"]);
            if let Some(call) = steps.note(&prompt_note()).filter(|_| outcome != "cancelled" && !steps.is_headless) {
                steps.answered(&call, outcome.starts_with("approved"), Vec::new());
            }
            steps.changes.push(Change::forget(prompt_note()));
        }
        ("subagent.started", Some(agent)) => {
            let (name, task) = (text_of(&data["agentName"]), text_of(&data["agentDescription"]));
            steps.start_subagent(agent, data["toolCallId"].as_str(), name, task);
        }
        // It may be taking its work up again.
        ("user.message", Some(agent)) => steps.start_subagent(agent, None, "", text_of(&data["content"])),
        ("subagent.completed", Some(agent)) => {
            steps.end_subagent(agent, if data["cancelled"] == true { Outcome::Stopped } else { Outcome::Done }, None);
        }
        ("subagent.failed", Some(agent)) => steps.end_subagent(agent, Outcome::Failed, data["error"].as_str()),
        ("abort", Some(agent)) => steps.end_subagent(agent, Outcome::Stopped, None),
        ("abort", None) => {
            let key = take_turn(steps);
            key.into_iter().for_each(|key| steps.interrupt_turn(key));
        }
        ("assistant.turn_start", None) => begin_turn(steps, id),
        ("session.task_complete", None) => end_turn(steps, "the turn ended"),
        ("session.model_change", None) => model(steps, id, &data["newModel"]),
        ("session.usage_record", _) => usage(steps, id, &data["usage"], subagent.is_none()),
        ("session.error", None) => {
            steps.add(NewEvent::failure(text_of(&data["message"])).once(format!("failed:{id}")));
            steps.changes.push(Change::note(ERROR, text_of(&data["message"])));
            end_turn(steps, "the turn failed");
        }
        _ if steps.is_headless => {}
        ("user.message", None) => {
            steps.changes.extend(mode(&data["agentMode"]));
            prompt(line).into_iter().for_each(|text| steps.prompt(text, Some(format!("prompt:{id}"))));
            begin_turn(steps, id);
        }
        ("session.mode_changed", None) => steps.changes.extend(mode(&data["newMode"])),
        _ => {}
    }
}

/// To Copilot each step of the model is a turn. Ours lasts until a step calls no tool.
fn begin_turn(steps: &mut Steps, id: &str) {
    if steps.note(TURN).is_none() {
        steps.changes.push(Change::note(TURN, format!("turn:{id}")));
        steps.changes.extend((!steps.is_headless).then_some(Change::Working(true)));
    }
}

fn take_turn(steps: &mut Steps) -> Option<String> {
    steps.note(TURN).inspect(|_| steps.changes.push(Change::forget(TURN)))
}

pub fn end_turn(steps: &mut Steps, reason: &str) {
    take_turn(steps).into_iter().for_each(|key| steps.end_turn(reason, key));
}

fn model(steps: &mut Steps, id: &str, name: &Value) {
    if let Some(model) = name.as_str() {
        steps.add(NewEvent::new(Body::Model { model: model.into() }).once(format!("model:{id}")));
    }
}

fn step(steps: &mut Steps, id: &str, data: &Value, subagent: Option<&str>) {
    let (asked, owner) = (items_of(&data["toolRequests"]), || subagent.map(str::to_owned));
    if subagent.is_none() {
        model(steps, id, &data["model"]);
    }
    if subagent.is_some() || !steps.is_headless {
        steps.say(|text| Body::Thinking { text }, text_of(&data["reasoningText"]), format!("thinking:{id}"), owner());
        steps.say(|text| Body::Reply { text }, text_of(&data["content"]), format!("reply:{id}"), owner());
    }
    for request in asked {
        let tool = match (request["mcpServerName"].as_str(), request["mcpToolName"].as_str()) {
            (Some(server), Some(tool)) => format!("mcp__{server}__{tool}"),
            _ => text_of(&request["name"]).into(),
        };
        steps.begin_call(&steps.call(text_of(&request["toolCallId"]), &tool, &request["arguments"], owner()));
    }
    // Some models comment on their work in a message of its own, and then go on.
    if asked.is_empty() && data["phase"] != "commentary" {
        match subagent {
            Some(agent) => steps.end_subagent(agent, Outcome::Done, None),
            None => end_turn(steps, "the turn ended"),
        }
    }
}

fn usage(steps: &mut Steps, id: &str, usage: &Value, is_mains: bool) {
    let [input_tokens, output_tokens] = ["inputTokens", "outputTokens"].map(|name| usage[name].as_i64().unwrap_or(0));
    steps.add(NewEvent::new(Body::Usage { input_tokens, output_tokens }).once(format!("usage:{id}")));
    if is_mains && usage["interactionType"] == "conversation-agent" {
        let context =
            ContextUse::new(Some(input_tokens.saturating_add(output_tokens)), usage["maxPromptTokens"].as_i64());
        steps.changes.push(Update { context: context.map(Some), ..Update::default() }.into());
    }
}

fn result(steps: &mut Steps, data: &Value) {
    let Some(call) = steps.open_call(text_of(&data["toolCallId"])) else { return };
    let (has_run, result) = (data["success"] == true, &data["result"]);
    let text = text_of(if has_run { &result["content"] } else { &data["error"]["message"] });
    if has_run && tools::needs_allow(&call.tool) {
        steps.changes.push(Change::ran(&call));
    }
    let code = data["shellExecution"]["exitCode"].as_i64();
    let text = match (code, text.rsplit_once("<shellId: ")) {
        (Some(0), Some((output, _))) => output.trim_end().into(),
        (Some(code), Some((output, _))) => format!("{output}Exit code {code}").trim_start().into(),
        _ => text.to_owned(),
    };
    steps.end_call(&call, has_run && code.is_none_or(|code| code == 0), &text);
    for holder in [result, &assets::of_result(steps, result)] {
        steps.changes.extend(Change::pictures(&call.id, call.subagent.as_deref(), holder));
    }
    // The diffs are git's, in the order of the files.
    let diffs = text_of(&result["detailedContent"]).split("\ndiff --git ").skip(1);
    for (edit, diff) in items_of(&data["fileEdits"]).iter().zip(diffs) {
        let (path, hunks) = (text_of(&edit["path"]), diff.find("\n@@").map_or("", |start| &diff[start..]));
        let hunks = without_last_blank(hunks).unwrap_or_else(|| hunks.into());
        let side = |kind: &str| if edit["kind"] == kind { "/dev/null" } else { path };
        let diff = format!("--- {}\n+++ {}{hunks}", side("create"), side("delete"));
        steps.add(call::file_diff(&call.id, path, diff).subagent(call.subagent.clone()));
    }
}

/// Copilot takes a file's last newline for the start of one more line, and shows that as context.
fn without_last_blank(hunks: &str) -> Option<String> {
    let (earlier, last) = hunks.trim_end_matches('\n').strip_suffix("\n ")?.rsplit_once("\n@@ ")?;
    let (ranges, lines) = last.split_once(" @@")?;
    let shorter = |range: &str| {
        let (start, count) = range.split_once(',')?;
        Some(format!("{start},{}", count.parse::<usize>().ok()?.checked_sub(1)?))
    };
    let (old, new) = ranges.split_once(' ')?;
    Some(format!("{earlier}\n@@ {} {} @@{lines}\n", shorter(old)?, shorter(new)?))
}
