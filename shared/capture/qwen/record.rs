//! What each of Qwen's hooks records, and the messages that it hands on.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::transcript::{ANSWERED, ERROR};
use super::{FORMAT, STARTED, STOP, TURN, is_launched, is_nested, tools};
use crate::gemini::record::REFERENCED_FILES;
use crate::gemini::tools::content_text;
use crate::steps::Steps;
use crate::worktree::{self, Cause};
use crate::{Hook, Recording, saved};
use live_model::call::{self, Call};
use live_model::event::{Body, NewEvent, Outcome};
use live_model::json::{items_of, text_of};
use live_model::{clock, text};
use live_os::env;
use live_store::Change;

/// How long a turn's last hook waits for the transcript to have the reply, or the error.
const LINE_TIMEOUT: Duration = Duration::from_secs(1);

pub fn record(hook: &Hook) -> Recording {
    let (event, is_own) = (hook.text("hook_event_name"), !is_nested(hook));
    let has_transcript = Path::new(hook.text("transcript_path")).is_file();
    if event == "Stop" && is_own && has_transcript {
        FORMAT.await_line(hook.log(), LINE_TIMEOUT, || hook.note(ANSWERED).is_some());
    }
    if event == "Notification" && is_own && has_left_turn(hook) {
        FORMAT.await_line(hook.log(), LINE_TIMEOUT, || hook.note(ERROR).is_some() || !has_left_turn(hook));
    }
    let (mut steps, mut reply) = (begin(hook), None);
    match event {
        "PreToolUse" => steps.begin_call(&call(&steps, hook)),
        "PostToolUse" | "PostToolUseFailure" => call_ended(&mut steps, hook),
        _ if !is_own => {}
        "SessionStart" => session_start(&mut steps, hook),
        "UserPromptSubmit" => reply = before_step(&mut steps, hook),
        "SubagentStart" => subagent_start(&mut steps, hook),
        "SubagentStop" => subagent_stop(&mut steps, hook),
        "Stop" => {
            if !has_transcript {
                steps.say(|text| Body::Reply { text }, hook.text("last_assistant_message"), text::new_id(), None);
            }
            reply = stop(&mut steps, hook);
        }
        "Notification" if has_left_turn(hook) => end_left_turn(&mut steps),
        _ => {}
    }
    Recording { changes: steps.changes, stdout: reply.unwrap_or_default() }
}

/// Catches up with the transcript, and with the main agent's mode.
pub fn begin<'a>(hook: &Hook<'a>) -> Steps<'a> {
    let mut steps = FORMAT.begin(hook);
    let is_mains = subagent(hook).is_none() && !hook.text("hook_event_name").starts_with("Subagent");
    if let Some(mode) = hook.payload["permission_mode"].as_str().filter(|_| is_mains && !is_nested(hook)) {
        steps.changes.push(Change::PermissionMode(mode.replace('-', "_")));
    }
    steps
}

/// The turn that follows a background subagent can carry that one's id, so only an id at work counts.
pub fn subagent(hook: &Hook) -> Option<String> {
    let id = hook.payload["agent_id"].as_str()?;
    hook.log().subagents().into_iter().find(|running| running == id)
}

/// The call in a payload that has an id for it.
pub fn call(steps: &Steps, hook: &Hook) -> Call {
    let id = hook.payload["tool_call_id"].as_str().or(hook.payload["tool_use_id"].as_str());
    steps.call(
        &id.map_or_else(text::new_id, Into::into),
        hook.text("tool_name"),
        &hook.payload["tool_input"],
        subagent(hook),
    )
}

fn session_start(steps: &mut Steps, hook: &Hook) {
    let path = Path::new(hook.text("transcript_path"));
    // The gate is in the same settings as this hook.
    steps.changes.extend([Change::GateWorks, Change::note(STARTED, "")]);
    match hook.text("source") {
        "clear" => steps.changes.extend(Change::conversation_cleared()),
        "resume" => steps.enter_conversation(hook, hook.text("session_id"), path),
        _ => {}
    }
    steps.follow(path);
    if let Some(model) = hook.payload["model"].as_str() {
        steps.add(NewEvent::new(Body::Model { model: model.into() }));
    }
    steps.changes.extend(worktree::follow_start(hook));
}

/// `UserPromptSubmit` runs before each step of the main agent. After a tool call its prompt is empty.
fn before_step(steps: &mut Steps, hook: &Hook) -> Option<String> {
    let (prompt, mut texts) = (hook.text("prompt"), Vec::new());
    if hook.payload["submitted_prompt"].is_string() {
        end_left_turn(steps);
    }
    steps.changes.extend([Change::forget(ANSWERED), Change::forget(ERROR), Change::forget(STOP)]);
    if !prompt.is_empty() {
        let path = Path::new(hook.text("transcript_path"));
        // Not before: Qwen saves no conversation that has had no prompt.
        steps.changes.push(Change::note(live_store::CONVERSATION, hook.text("session_id")));
        steps.follow(path);
        steps.changes.push(Change::note(TURN, saved::timestamp(hook.payload).unwrap_or_else(clock::now).to_string()));
        steps.prompt(prompt.split(REFERENCED_FILES).next().unwrap_or(prompt), None);
        texts.extend(hook.take_briefing().into_iter().chain(hook.take_next_turn_notes(&mut steps.changes)));
    } else if hook.note(STOP).is_some() {
        take_turn(steps).into_iter().for_each(|key| steps.interrupt_turn(key));
        return Some(json!({"decision": "block", "reason": "live has stopped the turn"}).to_string());
    }
    texts.extend(hook.take_messages(&mut steps.changes));
    let context = json!({"hookEventName": "UserPromptSubmit", "additionalContext": texts.join("\n\n")});
    (!texts.is_empty()).then(|| json!({"hookSpecificOutput": context}).to_string())
}

/// The key for the end of the running turn, if there is one.
pub fn take_turn(steps: &mut Steps) -> Option<String> {
    let began = steps.note(TURN)?;
    steps.changes.push(Change::forget(TURN));
    Some(format!("turn:{began}"))
}

fn call_ended(steps: &mut Steps, hook: &Hook) {
    let (call, response) = (call(steps, hook), &hook.payload["tool_response"]);
    let (ok, display) = (hook.text("hook_event_name") == "PostToolUse", &response["returnDisplay"]);
    let text = if ok { content_text(&response["llmContent"]) } else { hook.text("error").into() };
    steps.add(call.event());
    if tools::is_dialog(&call.tool) {
        steps.answered(&call.id, ok, tools::answers(&call.input, &text));
    } else if ok || text.contains("\nProcess Group PGID: ") {
        steps.changes.push(Change::ran(&call));
    }
    steps.end_call(&call, ok, &tools::output(&call.tool, &text));
    if let (Some(path), Some(after)) = (display["filePath"].as_str(), display["newContent"].as_str()) {
        let before = display["originalContent"].as_str().filter(|_| !text.starts_with("Successfully created"));
        steps.add(
            call::file_diff(&call.id, path, text::unified_diff(path, before, after)).subagent(call.subagent.clone()),
        );
    }
    steps.changes.extend(Change::pictures(&call.id, call.subagent.as_deref(), &response["llmContent"]));
    steps.changes.extend(tools::tasks(&call).filter(|_| ok));
    if ok && call.subagent.is_none() && matches!(call.tool.as_str(), "enter_worktree" | "exit_worktree") {
        steps.changes.extend(worktree::follow(hook.log(), Path::new(hook.text("cwd")), Cause::Call(&call.id)));
    }
}

/// A subagent's id ends in that of the call which starts it.
fn subagent_start(steps: &mut Steps, hook: &Hook) {
    let id = hook.text("agent_id");
    let launch = steps.open.iter().filter(|open| open.tool == tools::AGENT).min_by_key(|open| !id.ends_with(&open.id));
    let (call, task) = launch.map(|open| (open.id.clone(), text_of(&open.detail["description"]).to_owned())).unzip();
    steps.start_subagent(id, call.as_deref(), hook.text("agent_type"), &task.unwrap_or_default());
}

fn subagent_stop(steps: &mut Steps, hook: &Hook) {
    let id = hook.text("agent_id");
    steps.say(|text| Body::Reply { text }, hook.text("last_assistant_message"), text::new_id(), Some(id.into()));
    steps.end_subagent(id, Outcome::Done, None);
    // Qwen is about to wake the main agent with the news. The session must not look idle in between.
    if items_of(&hook.payload["background_tasks"]).iter().any(|task| task["id"] == id) {
        steps.changes.push(Change::Working(true));
    }
}

fn stop(steps: &mut Steps, hook: &Hook) -> Option<String> {
    // No hook reports a subagent that is stopped or fails.
    let is_running = |id: &str| {
        items_of(&hook.payload["background_tasks"]).iter().any(|task| task["id"] == id && task["status"] == "running")
    };
    for id in hook.log().subagents().iter().filter(|id| !is_running(id)) {
        steps.end_subagent(id, Outcome::Stopped, None);
    }
    let key = take_turn(steps).unwrap_or_else(text::new_id);
    steps.end_turn("the turn ended", key);
    steps.changes.push(Change::forget(ANSWERED));
    // Qwen shows this route as a blocked turn, so it is used only when the keeper cannot send messages.
    let text = if is_launched(hook) && env::channel_enabled() { None } else { steps.carry_messages(hook) }?;
    Some(json!({"decision": "block", "reason": text}).to_string())
}

/// Whether Qwen has gone idle with no `Stop`. It does not wait for this hook, so a newer turn may have begun.
fn has_left_turn(hook: &Hook) -> bool {
    let began = hook.note(TURN).and_then(|began| began.parse().ok());
    hook.text("notification_type") == "idle_prompt" && began.is_some() && began <= saved::timestamp(hook.payload)
}

/// A turn with no `Stop` has failed or was interrupted.
fn end_left_turn(steps: &mut Steps) {
    let Some(key) = take_turn(steps) else { return };
    match steps.note(ERROR).filter(|error| !error.is_empty()) {
        Some(error) => {
            steps.add(NewEvent::failure(error).once(format!("failed:{key}")));
            steps.end_turn("the turn failed", key);
        }
        None => steps.interrupt_turn(key),
    }
}
