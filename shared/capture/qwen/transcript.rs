//! Qwen's transcript: the source of replies, thinking, usage, errors, and the calls that reach no hook.

use serde_json::Value;

use super::{TURN, tools};
use crate::saved;
use crate::steps::Steps;
use live_model::clock::Millis;
use live_model::event::{Body, NewEvent, Outcome};
use live_model::json::{items_of, text_of};
use live_model::meter::ContextUse;
use live_model::update::Update;
use live_store::Change;

/// The note with the error of the turn's last request to the model, if that failed. It is empty once a call is cancelled.
pub const ERROR: &str = "run:qwen.error";
/// A note that the model's newest step has called no tool, and so ends the turn.
pub const ANSWERED: &str = "run:qwen.answered";
/// The note with what the newest slash command has printed.
pub const COMMAND_OUTPUT: &str = "run:qwen.command_output";
/// Qwen may report that it is idle up to this long after it has begun a turn by itself.
const IDLE_DELAY: Millis = 2000;
/// What Qwen puts in front of a prompt that is typed during a turn.
const MID_TURN: &str = "[User message received during tool execution]:";

pub fn read_line(steps: &mut Steps, line: &Value) {
    let (id, payload) = (text_of(&line["uuid"]), &line["systemPayload"]);
    match (text_of(&line["type"]), text_of(&line["subtype"])) {
        ("assistant", _) => step(steps, id, line),
        ("tool_result", _) => results(steps, line),
        ("user", "notification") => news(steps, line),
        ("user", "mid_turn_user_message") => {
            let text = text_of(&line["message"]["parts"][0]["text"]).trim_start();
            steps.prompt(text.trim_start_matches(MID_TURN).trim(), Some(format!("prompt:{id}")));
        }
        // In a running session a hook has reported it.
        ("user", _) if steps.is_import() => prompt(line).into_iter().for_each(|text| steps.prompt(text, None)),
        (_, "ui_telemetry") => request_ended(steps, id, &payload["uiEvent"]),
        (_, "slash_command") if payload["phase"] == "result" => {
            let printed =
                Vec::from_iter(items_of(&payload["outputHistoryItems"]).iter().map(|item| text_of(&item["text"])));
            steps.changes.push(Change::note(COMMAND_OUTPUT, printed.join("\n")));
        }
        _ => {}
    }
}

/// The prompt in a line, unless Qwen wrote that line itself.
pub fn prompt(line: &Value) -> Option<&str> {
    let is_typed = line["type"] == "user" && line["provenance"].as_str().is_none_or(|from| from == "real_user");
    line["message"]["parts"][0]["text"].as_str().filter(|_| is_typed)
}

fn step(steps: &mut Steps, id: &str, line: &Value) {
    if let Some(model) = line["model"].as_str() {
        steps.add(NewEvent::new(Body::Model { model: model.into() }).once(format!("model:{id}")));
    }
    let mut is_last = true;
    for (index, part) in items_of(&line["message"]["parts"]).iter().enumerate() {
        let asked = &part["functionCall"];
        if let Some(call) = asked["id"].as_str() {
            is_last = false;
            steps.begin_call(&steps.call(call, text_of(&asked["name"]), &asked["args"], None));
        } else {
            let body =
                if part["thought"] == true { |text| Body::Thinking { text } } else { |text| Body::Reply { text } };
            steps.say(body, text_of(&part["text"]), format!("part:{id}:{index}"), None);
        }
    }
    let context =
        ContextUse::new(line["usageMetadata"]["totalTokenCount"].as_i64(), line["contextWindowSize"].as_i64());
    steps.changes.extend([
        Update { context: context.map(Some), ..Update::default() }.into(),
        Change::Note { name: ANSWERED.into(), value: is_last.then(String::new) },
        Change::forget(ERROR),
    ]);
}

/// A call that is still open here was invalid, refused or cancelled, or has run with no hook.
fn results(steps: &mut Steps, line: &Value) {
    for result in items_of(&line["message"]["parts"]).iter().map(|part| &part["functionResponse"]) {
        let Some(call) = steps.open_call(text_of(&result["id"])) else { continue };
        let (error, status) = (result["response"]["error"].as_str(), &line["toolCallResult"]["status"]);
        let output = tools::output(&call.tool, error.unwrap_or(text_of(&result["response"]["output"])));
        if tools::is_dialog(&call.tool) {
            steps.answered(&call.id, error.is_none(), Vec::new());
        } else if status == "success" {
            steps.changes.push(Change::ran(&call));
        }
        steps.changes.extend((status == "cancelled").then(|| Change::note(ERROR, "")));
        steps.end_call(&call, error.is_none(), &output);
        steps.changes.extend(Change::pictures(&call.id, call.subagent.as_deref(), result));
        steps.changes.extend(tools::tasks(&call).filter(|_| error.is_none()));
    }
}

/// News of a background task, with which Qwen starts a turn by itself.
fn news(steps: &mut Steps, line: &Value) {
    for part in items_of(&line["message"]["parts"]) {
        for task in text_of(&part["text"]).split("<task-notification>").skip(1) {
            let inside = |tag| crate::claude::subagents::inside(task, tag).unwrap_or_default();
            match inside("status") {
                "completed" => {}
                "failed" => steps.end_subagent(inside("task-id"), Outcome::Failed, Some(inside("summary"))),
                _ => steps.end_subagent(inside("task-id"), Outcome::Stopped, None),
            }
        }
    }
    if steps.note(TURN).is_none() {
        let began = saved::timestamp(line).unwrap_or_default() + IDLE_DELAY;
        steps.changes.extend([Change::note(TURN, began.to_string()), Change::forget(ANSWERED)]);
    }
    steps.changes.push(Change::Working(true));
}

/// These lines cover the requests of subagents too.
fn request_ended(steps: &mut Steps, id: &str, event: &Value) {
    let count = |name: &str| event[name].as_i64().unwrap_or(0);
    match text_of(&event["event.name"]) {
        "qwen-code.api_response" => {
            let usage =
                Body::Usage { input_tokens: count("input_token_count"), output_tokens: count("output_token_count") };
            steps.add(NewEvent::new(usage).once(format!("usage:{id}")));
        }
        // Only the main agent's prompt ids have this run of marks.
        "qwen-code.api_error" if text_of(&event["prompt_id"]).contains("########") => {
            steps.changes.push(Change::note(ERROR, text_of(&event["error_message"])));
        }
        _ => {}
    }
}
