//! Turning Claude's hook payloads into changes to the log.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::notes::{self, HOOKS_LOADED, INTERRUPTED, STOPPED_BY_LIVE};
use super::payload;
use super::transcript;
use super::{claude_pid, config_dir, controls, delivery, messages, replies, stopping, subagents, tasks, tools};
use crate::hook::TRIPPED;
use crate::open_calls::{self, OpenCall};
use crate::worktree::{self, Cause};
use crate::{Hook, Recording, follower, saved};
use live_model::call::{self, Call};
use live_model::event::{Answer, Body, NewEvent, Outcome};
use live_model::json::items_of;
use live_model::need::readable_error;
use live_model::text;
use live_os::env;
use live_store::{CONVERSATION, Change, Need, TRANSCRIPT};

/// Added to our messages. Claude adds its own reminder only to typed prompts, and after a turn's first tool call.
const PLAN_MODE: &str = "Plan mode is active. The user does not want anything carried out yet: make no edits, and \
    use only tools that read. Work out a plan, then present it with ExitPlanMode and wait for approval.";
/// Corrects Claude, which tells the model that an aborted call may be run again.
const WAS_STOPPED: &str = "The user stopped your previous work on purpose, and its running commands and subagents \
    were killed. Do not repeat or resume it unless they ask you to.";
/// Corrects Claude, which tells the model that the user has not written since Esc.
const OWNER_WROTE: &str = "The user themselves has just written this message. Act on it.";

pub fn record(hook: &Hook) -> Result<Recording> {
    let event = hook.text("hook_event_name");
    let subagent = payload::subagent(hook);
    if event != "SessionStart" {
        join_midway(hook)?;
    }
    let mut for_model = Vec::new();
    let mut changes = match event {
        // It starts no turn.
        "PreToolUse" if stopping::is_our_call(hook) => vec![payload::call(hook, hook.payload).event().into()],
        "SessionStart" => session_starts(hook),
        "PluginStart" => [controls::reported(hook), vec![Change::note(notes::PLUGIN_LOADED, "")]].concat(),
        "PluginControls" => controls::reported(hook),
        "PluginMessage" => delivery::outcome(hook)?,
        "PluginCallStarts" => {
            let call = hook.text("tool_use_id").into();
            vec![Change::AnsweredInTerminal { call, answer: Answer::Allow, answers: Vec::new() }]
        }
        "PluginStopped" => stopping::outcome(hook),
        "UserPromptSubmit" => prompt(hook, &mut for_model),
        "MessageDisplay" => replies::displayed(hook),
        "PreToolUse" => call_begins(hook, &payload::call(hook, hook.payload)),
        "PostToolUse" => return Ok(call_ran(hook, true, &tools::output(&hook.payload["tool_response"]))),
        "PostToolUseFailure" => return Ok(call_ran(hook, false, hook.text("error"))),
        "PostToolBatch" => batch_ends(hook),
        "Stop" | "Interrupt" | "StopFailure" => turn_ends(hook),
        "SubagentStart" => subagents::resumed(hook).into_iter().collect(),
        "SubagentStop" => subagents::stops(hook, Outcome::Done, None),
        "PreModelSwitch" if hook.note(notes::SWITCHING).is_some() => {
            // Skips the "Switch model?" dialog, which nobody may be there to answer.
            let allow = json!({ "hookSpecificOutput": { "hookEventName": event, "permissionDecision": "allow" } });
            return Ok(Recording { changes: Vec::new(), stdout: allow.to_string() });
        }
        "PostModelSwitch" => {
            model(hook.text("to_model")).into_iter().chain([Change::note(notes::MODEL_SWITCHED, "")]).collect()
        }
        "PreCompact" if subagent.is_none() => vec![Change::Working(true)],
        "PostCompact" if subagent.is_none() => {
            vec![
                NewEvent::notice("The conversation was compacted").into(),
                Change::Working(hook.text("trigger") != "manual"),
            ]
        }
        _ => Vec::new(),
    };
    for_model.extend(delivery::take_for_hook(hook, &mut changes));
    let reply =
        json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": for_model.join("\n\n") } });
    Ok(Recording { changes, stdout: if for_model.is_empty() { String::new() } else { reply.to_string() } })
}

/// Drop-in hooks can start a session in the middle of a conversation: their keeper died, or they are new.
fn join_midway(hook: &Hook) -> Result<()> {
    let path = hook.text("transcript_path");
    let launched = env::session().is_some_and(|session| session == hook.session);
    match hook.store.filter(|_| !launched && !path.is_empty() && hook.note(TRANSCRIPT).is_none()) {
        Some(store) => store.record(
            hook.session,
            [location_notes(hook), vec![transcript::skip_history(hook.log(), Path::new(path))]].concat(),
        ),
        None => Ok(()),
    }
}

/// Notes that tell the keeper where the transcript, the inbox socket and the status file are.
fn location_notes(hook: &Hook) -> Vec<Change> {
    let inbox = env::text("CLAUDE_CODE_MESSAGING_SOCKET").filter(|_| env::channel_enabled());
    let status = claude_pid().zip(config_dir().ok()).map(|(pid, dir)| dir.join(format!("sessions/{pid}.json")));
    vec![
        Change::note(CONVERSATION, hook.text("session_id")),
        Change::note(TRANSCRIPT, hook.text("transcript_path")),
        Change::Note { name: notes::INBOX_SOCKET.into(), value: inbox },
        Change::Note { name: notes::STATUS_FILE.into(), value: status.map(|path| path.to_string_lossy().into()) },
        Change::note(HOOKS_LOADED, ""),
        // The gate is in the same settings as this hook, so Claude has loaded it too.
        Change::GateWorks,
    ]
}

fn session_starts(hook: &Hook) -> Vec<Change> {
    let path = hook.text("transcript_path");
    let mut changes =
        Vec::from_iter((hook.text("source") == "clear").then(Change::conversation_cleared).into_iter().flatten());
    changes.extend(location_notes(hook));
    changes.extend(model(hook.text("model")));
    // After a compaction, `cwd` is wherever the agent's shell has gone.
    if matches!(hook.text("source"), "startup" | "resume" | "fork") {
        changes.extend(worktree::follow_start(hook));
    }
    if matches!(hook.text("source"), "resume" | "fork") {
        // A fork within the session holds the turns that it has already.
        if hook.text("source") == "resume" || hook.note(CONVERSATION).is_none() {
            changes.extend(saved::earlier_turns(hook, |id| messages::import(&config_dir().ok()?, id).ok()?));
        }
        changes.push(transcript::skip_history(hook.log(), Path::new(path)));
    }
    changes
}

/// Adds to `for_model` any context about this prompt that Claude leaves out or gets wrong.
fn prompt(hook: &Hook, for_model: &mut Vec<String>) -> Vec<Change> {
    let prompt = hook.text("prompt");
    let mut changes = Vec::new();
    // A viewer's message is in the log already, so it gets no `prompt` event.
    if let Some((message, receipt)) = delivery::recognise(hook, prompt) {
        changes.extend(receipt);
        for_model.extend((hook.text("permission_mode") == "plan").then(|| PLAN_MODE.into()));
        for_model.extend((message.from.is_owner() && delivery::is_after_esc(hook)).then(|| OWNER_WROTE.into()));
    } else if let Some(news) = subagents::news(hook.log(), prompt) {
        changes.extend(news);
    } else {
        changes.extend([Body::Prompt { text: prompt.into() }.into(), delivery::person_typed()]);
    }
    for_model.extend(hook.take_next_turn_notes(&mut changes));
    if hook.note(STOPPED_BY_LIVE).is_some() {
        changes.push(Change::forget(STOPPED_BY_LIVE));
        for_model.push(WAS_STOPPED.into());
    }
    if hook.note(notes::MODEL_SWITCHED).is_some() && !hook.log().is_in_turn() {
        changes.push(Change::forget(notes::MODEL_SWITCHED));
    }
    changes.extend([Change::Working(true), replies::next_step()]);
    changes.extend(model_and_mode(hook));
    changes
}

/// The changes for the start of a call. Both `live-gate` and `live-hook` use it.
pub fn call_begins(hook: &Hook, call: &Call) -> Vec<Change> {
    let mut changes = model_and_mode(hook);
    changes.extend(subagents::is_at_work(hook));
    changes.extend([call.event().into(), OpenCall::new(call, ()).save()]);
    // No prompt starts the turn after a `!command`.
    changes.extend(call.subagent.is_none().then_some(Change::Working(true)));
    changes
}

fn call_ran(hook: &Hook, ok: bool, output: &str) -> Recording {
    let call = payload::call(hook, hook.payload);
    let response = &hook.payload["tool_response"];
    // Claude does not tell the waiting gate about an answer in its own dialog. The call ran, so it was allowed.
    let answered =
        Change::AnsweredInTerminal { call: call.id.clone(), answer: Answer::Allow, answers: tools::answers(response) };
    let events = [call::result(&call.id, ok, output)].into_iter().chain(tools::file_diff(&call.id, response));
    let mut changes = vec![call.event().into(), answered];
    changes.extend(events.map(|event| event.subagent(call.subagent.clone()).into()));
    changes.extend(Change::pictures(&call.id, call.subagent.as_deref(), response));
    changes.extend(subagents::launched(&call, response));
    changes.extend(model_and_mode(hook));
    changes.extend(tasks::change(&call, response).filter(|_| ok));
    if ok && tools::moves(&call.tool) && call.subagent.is_none() {
        changes.extend(follow_transcript(hook));
        changes.extend(worktree::follow(hook.log(), &call.cwd, Cause::Call(&call.id)));
    }
    if !tools::ran_gated(&call.tool, ok, output) {
        return changes.into();
    }
    changes.push(Change::ran(&call));
    if !hook.trips_gate(&call.id) {
        return changes.into();
    }
    // This reply ends the turn, and Claude then runs no `Stop` hook.
    changes.extend(call.subagent.is_none().then(|| Body::TurnEnd.into()));
    Recording { changes, stdout: json!({ "continue": false, "stopReason": TRIPPED }).to_string() }
}

/// Claude files a conversation under its checkout, so its transcripts move with it.
fn follow_transcript(hook: &Hook) -> Vec<Change> {
    let new = hook.text("transcript_path");
    let Some(old) = hook.note(TRANSCRIPT).filter(|old| old != new && !new.is_empty()) else { return Vec::new() };
    // Subagents' transcripts are in a folder with the main one's name.
    let [from, to] = [&old, new].map(|path| Path::new(path).with_extension(""));
    [follower::moved(hook.log(), &from, &to), vec![Change::note(TRANSCRIPT, new)]].concat()
}

/// Calls that ran have results already, and the keys drop these repeats. Only denied and invalid calls need them.
fn batch_ends(hook: &Hook) -> Vec<Change> {
    let mut changes = Vec::new();
    for entry in items_of(&hook.payload["tool_calls"]) {
        let call = payload::call(hook, entry);
        let output = tools::output(&entry["tool_response"]);
        changes.push(call.event().into());
        changes.push(Change::AnsweredInTerminal { call: call.id.clone(), answer: Answer::Deny, answers: Vec::new() });
        changes.extend([
            call::result(&call.id, false, &output).subagent(call.subagent).into(),
            open_calls::close(&call.id),
        ]);
    }
    if payload::subagent(hook).is_none() {
        changes.extend(replies::step_ends(hook, hook.payload["tool_calls"][0]["tool_use_id"].as_str()));
    }
    changes
}

fn turn_ends(hook: &Hook) -> Vec<Change> {
    let event = hook.text("hook_event_name");
    let detail = Some(hook.text("last_assistant_message")).filter(|text| !text.is_empty());
    let error = text::one_line(detail.unwrap_or(hook.text("error")), 1000);
    if payload::subagent(hook).is_some() {
        return match event {
            "StopFailure" => subagents::stops(hook, Outcome::Failed, Some(&error)),
            "Interrupt" => [refused_in_terminal(hook), subagents::stops(hook, Outcome::Stopped, None)].concat(),
            _ => subagents::stops(hook, Outcome::Done, None),
        };
    }
    let mut changes = replies::catch_up(hook, true);
    changes.extend(subagents::ended_with_turn(hook));
    match event {
        "Interrupt" => {
            changes.extend(abandon_calls(hook, "the turn was interrupted"));
            changes.push(NewEvent::notice("Interrupted").into());
            let ordered = stopping::is_ordered(hook) && hook.text("source") == "system";
            changes.extend(ordered.then(|| Change::note(STOPPED_BY_LIVE, "")));
        }
        "StopFailure" => {
            let need = Need::of_failure(&format!("{} {error}", hook.text("error")));
            changes.extend(abandon_calls(hook, "the turn failed"));
            changes.push(NewEvent::notice(format!("The turn failed: {}", readable_error(&error))).needs(need).into());
        }
        _ => changes.extend(abandon_calls(hook, "the turn ended")),
    }
    changes.extend(model_and_mode(hook));
    let interrupted = (event == "Interrupt").then(String::new);
    changes.extend([Change::Note { name: INTERRUPTED.into(), value: interrupted }, Body::TurnEnd.into()]);
    changes
}

/// Closes the calls that Claude dropped without a result, and their requests.
fn abandon_calls(hook: &Hook, reason: &str) -> Vec<Change> {
    [refused_in_terminal(hook), open_calls::abandon(&payload::open_calls(hook), None, reason)].concat()
}

/// A "No" in Claude's own prompt interrupts, and so denies the open calls.
fn refused_in_terminal(hook: &Hook) -> Vec<Change> {
    let open = if hook.text("reason") == "permission_denied" { payload::open_calls(hook) } else { Vec::new() };
    let refused =
        |call: OpenCall| Change::AnsweredInTerminal { call: call.id, answer: Answer::Deny, answers: Vec::new() };
    open.into_iter().map(refused).collect()
}

/// The main agent's model and permission mode, which most payloads repeat.
fn model_and_mode(hook: &Hook) -> Vec<Change> {
    if payload::subagent(hook).is_some() {
        return Vec::new();
    }
    let mode = hook.payload["permission_mode"].as_str().map(|mode| Change::PermissionMode(mode.into()));
    let model = model(hook.text("model")).filter(|_| hook.note(notes::MODEL_SWITCHED).is_none());
    model.into_iter().chain(mode).collect()
}

fn model(name: &str) -> Option<Change> {
    (!name.is_empty()).then(|| Body::Model { model: name.into() }.into())
}
