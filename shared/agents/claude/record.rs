//! Turning Claude's hook payloads into changes to the log.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::transcript::Transcript;
use super::{inbox, open_calls, picker, replies, status, tools};
use crate::agents::{Hook, Recording};
use crate::call::{self, Call};
use crate::event::{Answer, Body, NewEvent};
use crate::json::items_of;
use crate::store::{CONVERSATION, Change, TRANSCRIPT};
use crate::{env, text};

/// Marks a subagent as running, so that the keeper follows its transcript.
pub const SUBAGENT: &str = "claude.subagent:";

/// Set from an interrupt to the next turn's end.
pub const INTERRUPTED: &str = "claude.interrupted";

pub fn record(hook: &Hook) -> Result<Recording> {
    let event = hook.text("hook_event_name");
    let subagent = open_calls::subagent(hook);
    if event != "SessionStart" {
        join_midway(hook)?;
    }
    let changes = match event {
        "SessionStart" => session_starts(hook),
        "UserPromptSubmit" => prompt(hook),
        "MessageDisplay" => replies::displayed(hook),
        "PreToolUse" => call_begins(hook, &open_calls::described(hook, hook.payload)),
        "PostToolUse" => call_ran(hook, true, &tools::output(&hook.payload["tool_response"])),
        "PostToolUseFailure" => call_ran(hook, false, hook.text("error")),
        "PostToolBatch" => batch_ends(hook),
        "Stop" | "Interrupt" | "StopFailure" => turn_ends(hook),
        "SubagentStart" => subagent.map(|id| Change::note(format!("{SUBAGENT}{id}"), "")).into_iter().collect(),
        // Compaction reports stops of subagents that never started, with no type.
        "SubagentStop" if !hook.text("agent_type").is_empty() => {
            let running = Change::forget(format!("{SUBAGENT}{}", hook.text("agent_id")));
            [replies::catch_up(hook), abandon_calls(hook, "the subagent ended"), vec![running]].concat()
        }
        "PreModelSwitch" if hook.note(picker::SWITCHING).is_some() => {
            // Skips the "Switch model?" dialog, which nobody may be there to answer.
            let allow = json!({ "hookSpecificOutput": { "hookEventName": event, "permissionDecision": "allow" } });
            return Ok(Recording { changes: Vec::new(), stdout: allow.to_string() });
        }
        "PostModelSwitch" => model(hook.text("to_model")).into_iter().collect(),
        "PreCompact" if subagent.is_none() => vec![Change::Working(true)],
        "PostCompact" if subagent.is_none() => {
            vec![
                NewEvent::notice("The conversation was compacted").into(),
                Change::Working(hook.text("trigger") != "manual"),
            ]
        }
        _ => Vec::new(),
    };
    Ok(inbox::deliver_at_boundary(hook, changes))
}

/// Drop-in hooks can start a session in the middle of a conversation: their keeper died, or they are new.
fn join_midway(hook: &Hook) -> Result<()> {
    let path = hook.text("transcript_path");
    let launched = env::session().is_some_and(|session| session == hook.session);
    match hook.store.filter(|_| !launched && !path.is_empty() && hook.note(TRANSCRIPT).is_none()) {
        Some(store) => {
            store.record(hook.session, [whereabouts(hook), vec![Transcript::skip_history(Path::new(path))]].concat())
        }
        None => Ok(()),
    }
}

/// Where the keeper finds the conversation, its inbox and its status.
fn whereabouts(hook: &Hook) -> Vec<Change> {
    vec![
        Change::note(CONVERSATION, hook.text("session_id")),
        Change::note(TRANSCRIPT, hook.text("transcript_path")),
        inbox::remember(),
        status::remember(),
    ]
}

fn session_starts(hook: &Hook) -> Vec<Change> {
    let path = hook.text("transcript_path");
    let mut changes = whereabouts(hook);
    changes.extend(model(hook.text("model")));
    match hook.text("source") {
        "clear" => changes.push(NewEvent::notice("The conversation was cleared").into()),
        "resume" | "fork" => changes.push(Transcript::skip_history(Path::new(path))),
        _ => {}
    }
    changes
}

fn prompt(hook: &Hook) -> Vec<Change> {
    let prompt = hook.text("prompt");
    let mut changes = inbox::receipts(hook, prompt);
    if prompt.starts_with("<task-notification>") {
        let summary = prompt.split_once("<summary>").and_then(|(_, rest)| rest.split_once("</summary>"));
        changes.push(NewEvent::notice(summary.map_or("A background task ended", |(summary, _)| summary)).into());
    } else if changes.is_empty() {
        // A viewer's message has its own row already.
        changes.push(Body::Prompt { text: prompt.into() }.into());
    }
    changes.extend([Change::Working(true), replies::next_step()]);
    changes.extend(settings_in_force(hook));
    changes
}

/// What is known when a call begins, whether the gate or the recorder sees it.
pub fn call_begins(hook: &Hook, call: &Call) -> Vec<Change> {
    let mut changes = settings_in_force(hook);
    changes.extend([call.event().into(), open_calls::open(call)]);
    // No prompt starts the turn after a `!command`.
    changes.extend(call.subagent.is_none().then_some(Change::Working(true)));
    changes
}

fn call_ran(hook: &Hook, ok: bool, output: &str) -> Vec<Change> {
    let call = open_calls::described(hook, hook.payload);
    let response = &hook.payload["tool_response"];
    // An answer in Claude's own dialog sends the waiting hook no signal; the call running is the sign.
    let answered =
        Change::AnsweredInTerminal { call: call.id.clone(), answer: Answer::Allow, answers: tools::answers(response) };
    let events = [call::result(&call.id, ok, output)].into_iter().chain(tools::file_diff(&call.id, response));
    let mut changes = vec![call.event().into(), answered];
    changes.extend(events.map(|event| event.subagent(call.subagent.clone()).into()));
    changes.extend(settings_in_force(hook));
    changes
}

/// Calls that ran have their results by now, so only denied and invalid ones take theirs from here.
fn batch_ends(hook: &Hook) -> Vec<Change> {
    let mut changes = Vec::new();
    for entry in items_of(&hook.payload["tool_calls"]) {
        let call = open_calls::described(hook, entry);
        let output = tools::output(&entry["tool_response"]);
        changes.push(call.event().into());
        changes.push(Change::AnsweredInTerminal { call: call.id.clone(), answer: Answer::Deny, answers: Vec::new() });
        changes.extend(failed(&call.id, &output, call.subagent));
    }
    if open_calls::subagent(hook).is_none() {
        changes.extend(replies::step_ends(hook, hook.payload["tool_calls"][0]["tool_use_id"].as_str()));
    }
    changes
}

fn turn_ends(hook: &Hook) -> Vec<Change> {
    let mut changes = replies::catch_up(hook);
    match hook.text("hook_event_name") {
        "Interrupt" => {
            changes.extend(abandon_calls(hook, "the turn was interrupted"));
            changes.push(NewEvent::notice("Interrupted").subagent(open_calls::subagent(hook)).into());
        }
        "StopFailure" => {
            let detail = Some(hook.text("last_assistant_message")).filter(|text| !text.is_empty());
            let error = text::one_line(detail.unwrap_or(hook.text("error")), 1000);
            changes.push(
                NewEvent::notice(format!("The turn failed: {error}")).subagent(open_calls::subagent(hook)).into(),
            );
        }
        _ => changes.extend(abandon_calls(hook, "the turn ended")),
    }
    if open_calls::subagent(hook).is_none() {
        changes.extend(settings_in_force(hook));
        let interrupted = (hook.text("hook_event_name") == "Interrupt").then(String::new);
        changes.extend([Change::Note { name: INTERRUPTED.into(), value: interrupted }, Body::TurnEnd.into()]);
    }
    changes
}

/// Closes the calls that Claude dropped without a result, and their requests.
fn abandon_calls(hook: &Hook, reason: &str) -> Vec<Change> {
    let open = open_calls::of_hook(hook);
    let mut changes = Vec::new();
    if hook.text("reason") == "permission_denied" {
        let refused = |call: String| Change::AnsweredInTerminal { call, answer: Answer::Deny, answers: Vec::new() };
        changes.extend(open.iter().map(|call| refused(call.id.clone())));
    }
    if !open.is_empty() {
        changes.push(Change::Abandoned { subagent: open_calls::subagent(hook), reason: reason.into() });
    }
    changes.extend(open.into_iter().flat_map(|call| failed(&call.id, &format!("No result: {reason}"), call.subagent)));
    changes
}

fn failed(id: &str, output: &str, subagent: Option<String>) -> [Change; 2] {
    [call::result(id, false, output).subagent(subagent).into(), open_calls::close(id)]
}

/// The main agent's model and permission mode, which most payloads repeat.
fn settings_in_force(hook: &Hook) -> Vec<Change> {
    if open_calls::subagent(hook).is_some() {
        return Vec::new();
    }
    let mode = hook.payload["permission_mode"].as_str().map(|mode| Change::PermissionMode(mode.into()));
    model(hook.text("model")).into_iter().chain(mode).collect()
}

fn model(name: &str) -> Option<Change> {
    (!name.is_empty()).then(|| Body::Model { model: name.into() }.into())
}
