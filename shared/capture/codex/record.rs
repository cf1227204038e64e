//! What Codex's hooks record. The rollout holds most of it; hooks name that file, and see calls start.

use anyhow::Result;
use serde_json::{Value, json};

use super::{CHANNEL, CHANNEL_SERVER, MESSAGES, calls, follow, progress, tools};
use crate::{Hook, Recording, worktree};
use live_model::call::{self, Call};
use live_model::event::{Answer, Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_store::Change;

pub(super) fn record(hook: &Hook) -> Result<Recording> {
    let mut recording = Recording::from(catch_up(hook));
    recording.changes.extend(own_changes(hook));
    if hook.payload["agent_id"].is_null() {
        tell_model(hook, &mut recording);
    }
    Ok(recording)
}

/// The rollout's new lines, to be stored before the hook's own event.
pub fn catch_up(hook: &Hook) -> Vec<Change> {
    let subagent = hook.payload["agent_id"].as_str();
    let field =
        if hook.text("hook_event_name") == "SubagentStop" { "agent_transcript_path" } else { "transcript_path" };
    let Some(path) = hook.payload[field].as_str() else { return Vec::new() };
    // After a failure here the keeper reads the same lines, and reports it.
    let mut changes =
        hook.store.and_then(|store| follow::one(store, hook.session, path, subagent).ok()).unwrap_or_default();
    if subagent.is_none()
        && matches!(hook.text("hook_event_name"), "SessionStart" | "UserPromptSubmit")
        && !follow::is_review(path)
    {
        // First, so that a new conversation's divider comes before its events.
        changes.splice(0..0, follow::conversation(hook.text("session_id"), path));
    }
    changes
}

fn own_changes(hook: &Hook) -> Vec<Change> {
    let subagent = hook.payload["agent_id"].as_str().map(str::to_owned);
    let event = |event: NewEvent| Change::from(event.subagent(subagent.clone()));
    let body = |body| event(NewEvent::new(body));
    // `exec --ephemeral` and side conversations have no rollout.
    let has_no_rollout = hook.payload["transcript_path"].is_null();
    match hook.text("hook_event_name") {
        "SessionStart" => worktree::follow_start(hook),
        "PreToolUse" => {
            let call = tools::of_payload(hook.payload);
            vec![call.event().into(), calls::open(&call).save()]
        }
        "PostToolUse" => {
            let (id, tool) = (hook.text("tool_use_id"), hook.text("tool_name"));
            // The rollout's results are better: they say whether the call failed.
            let in_rollout = [tools::SHELL, tools::PATCH].contains(&tool) || tool.starts_with("mcp__");
            let response = &hook.payload["tool_response"];
            let output = tools::output(response);
            let answered = (tool == tools::QUESTION).then(|| answered_in_terminal(hook, &output));
            let result = (has_no_rollout || !in_rollout).then(|| event(call::result(id, true, &output)));
            let call = tools::of_payload(hook.payload);
            let ran = (result.is_some() && !only_talks(hook, &call)).then(|| Change::ran(&call));
            // Only this hook has a picture whole: the rollout cuts a long result.
            let pictures = Change::pictures(id, subagent.as_deref(), response);
            let mut changes =
                answered.into_iter().chain(result).chain(pictures).chain(ran).chain(progress::tasks(&call)).collect();
            calls::close_finished(&mut changes);
            changes
        }
        "UserPromptSubmit" if has_no_rollout => vec![body(Body::Prompt { text: hook.text("prompt").into() })],
        "Stop" if has_no_rollout => {
            let reply = hook.payload["last_assistant_message"].as_str().map(|text| Body::Reply { text: text.into() });
            reply.into_iter().chain([Body::TurnEnd]).map(body).collect()
        }
        "Interrupt" => {
            let abandoned = Change::Abandoned { subagent: subagent.clone(), reason: "the turn was interrupted".into() };
            [abandoned]
                .into_iter()
                .chain(calls::forget_inputs(hook.log(), subagent.as_deref()))
                .chain(has_no_rollout.then(|| body(Body::TurnEnd)))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn answered_in_terminal(hook: &Hook, output: &str) -> Change {
    let given = json::parse(output.as_bytes()).unwrap_or_default();
    let answer = |question: &Value| {
        let chosen = items_of(&given["answers"][text_of(&question["id"])]["answers"]);
        chosen.iter().map(text_of).collect::<Vec<_>>().join(", ")
    };
    let answers = items_of(&hook.payload["tool_input"]["questions"]).iter().map(answer).collect();
    Change::AnsweredInTerminal { call: hook.text("tool_use_id").into(), answer: Answer::Allow, answers }
}

/// Passes on the notes for a new turn, and the messages if hooks are their route.
fn tell_model(hook: &Hook, recording: &mut Recording) {
    let event = hook.text("hook_event_name");
    let mut texts =
        if event == "UserPromptSubmit" { hook.take_next_turn_notes(&mut recording.changes) } else { Vec::new() };
    let takes_messages = hook.has_arg(MESSAGES) && matches!(event, "UserPromptSubmit" | "PostToolUse" | "Stop");
    let messages = if takes_messages { hook.take_messages(&mut recording.changes) } else { Vec::new() };
    if !messages.is_empty() {
        texts.push(format!("From the people who follow this session:\n\n{}", messages.join("\n\n")));
    }
    if texts.is_empty() {
        return;
    }
    let text = texts.join("\n\n");
    let reply = match event {
        "Stop" => json!({"decision": "block", "reason": text}),
        _ => json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}),
    };
    recording.stdout = reply.to_string();
}

/// Asking the user a question, and fetching the viewers' messages, need no approval.
pub fn only_talks(hook: &Hook, call: &Call) -> bool {
    let poll = format!("mcp__{}__poll_viewer_messages", CHANNEL_SERVER);
    call.tool == tools::QUESTION || (call.tool == poll && hook.has_arg(CHANNEL))
}
