//! The gate's two hooks. `PreToolUse` comes before every call; `PermissionRequest` follows it where
//! Codex would show a prompt of its own.

use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags};
use serde_json::{Value, json};

use super::{Codex, late, wiring};
use crate::{GateHook, Reply};
use live_capture::Hook;
use live_capture::codex::{calls, record, tools};
use live_capture::hook_run::LONG_TIMEOUT;
use live_model::call::{Action, Call};
use live_model::json::text_of;
use live_model::text;
use live_os::doorbell;
use live_session::gate::{self, Ask, Gate, Patience, PlanMode};
use live_store::{Change, Store};

impl GateHook for Codex {
    fn agent(&self) -> &'static str {
        live_capture::codex::NAME
    }

    fn patience(&self, hook: &Hook, _gate: &Gate) -> Patience {
        Patience { outlasts_extensions: hook.has_arg(LONG_TIMEOUT), ..Patience::default() }
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        answer_hook(hook, gate)
    }

    fn refuse(&self, payload: &Value, reason: &str) -> Reply {
        deny(payload, reason)
    }

    fn abstain(&self, payload: &Value) -> Reply {
        abstain(payload)
    }
}

fn answer_hook(hook: &Hook, gate: &Gate) -> Result<Reply> {
    let store = hook.store.context("the log is not open")?;
    let mut call = tools::of_payload(hook.payload);
    ensure!(!call.tool.is_empty() && !call.input.is_null(), "the payload names no tool and input");
    let mut facts = super::facts::of(&call);
    match hook.text("hook_event_name") {
        "PreToolUse" => ensure!(!call.id.is_empty(), "the payload has no tool_use_id"),
        // Only the server's own request tells a connection from a command that gives these words as its reason.
        "PermissionRequest" if connection(&call).is_some() && hook.has_arg(wiring::SERVER) => {
            return Ok(abstain(hook.payload));
        }
        "PermissionRequest" => {
            call.id = calls::find_id(hook.log(), &call).unwrap_or_else(text::new_id);
            let shown_whole = call.tool == tools::PATCH || call.tool.starts_with("mcp__");
            let connection = connection(&call);
            match &mut call.action {
                // Codex does not say why it asks, and an allow takes a command out of the sandbox if it wants that.
                Action::Command { command, unsandboxed } => {
                    *unsandboxed = true;
                    // As a comment, the host is shown and becomes part of a rule.
                    command.extend(connection.map(|words| format!("\n# {words}")));
                }
                // Its id was found by its input, and `PreToolUse` has shown all that it does.
                _ if shown_whole => {
                    facts.is_repeat_of =
                        Some(|call, asked| call.tool == asked.tool && call.cwd == Path::new(&asked.cwd))
                }
                _ => {}
            }
        }
        other => bail!("{other:?} is not an event that the gate knows"),
    }
    let (mut context, open) = (record::catch_up(hook), calls::open(&call));
    context.push(open.save());
    facts.plan_mode = unsaved_mode(&context);
    facts.exempt = record::only_talks(hook, &call) || hook.has_arg(live_capture::hook_run::PATTERNS_ONLY);
    facts.skips_prompts = hook.has_arg(wiring::PLAN_ONLY);
    abandon_with_wrapper(gate, store);
    let mark = late::Mark::new(hook.text("transcript_path"));
    let answer = gate.ask(&call, Ask::Permission(facts), context)?;
    if gate.has_waited()
        && let Err(error) = mark.tell_if_missed(store, hook.session, &call, &answer)
    {
        store.home().log(format_args!("session {}: cannot tell Codex of an answer: {error:#}", hook.session));
    }
    if answer.answer.allows() {
        return Ok(allow(hook.payload));
    }
    // A call that is stopped here leaves nothing in the rollout.
    let reason = gate::denial(&answer);
    store.record(hook.session, open.finish(false, &reason).into())?;
    Ok(deny(hook.payload, &reason))
}

/// The words of a network prompt, such as `network-access https://example.com:443`.
fn connection(call: &Call) -> Option<String> {
    let description = text_of(&call.input["description"]);
    let is_prompt = call.tool == tools::SHELL && description.starts_with("network-access ");
    is_prompt.then(|| text::one_line(description, usize::MAX))
}

/// A payload's `permission_mode` says `default` in plan mode too. The mode is in the rollout, of which
/// `unsaved` is the newest part.
fn unsaved_mode(unsaved: &[Change]) -> Option<PlanMode> {
    unsaved.iter().rev().find_map(|change| match change {
        Change::PermissionMode(mode) => Some(if mode == "plan" { PlanMode::Native } else { PlanMode::Off }),
        _ => None,
    })
}

/// Codex gives a hook up by killing its shell alone. All that the gate sees is its stdout closing.
fn abandon_with_wrapper(gate: &Gate, store: &Store) {
    let (abandoned, home, session) = (gate.abandoned.clone(), store.home().clone(), gate.session().id.clone());
    std::thread::spawn(move || {
        let stdout = std::io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::HUP)];
        let closed = PollFlags::HUP | PollFlags::ERR;
        if rustix::event::poll(&mut watched, None).is_ok() && watched[0].revents().intersects(closed) {
            abandoned.store(true, Ordering::Relaxed);
            doorbell::ring(&home, [session.as_str()]);
        }
    });
}

fn is_prompt(payload: &Value) -> bool {
    payload["hook_event_name"] == "PermissionRequest"
}

fn decision(decision: Value) -> Reply {
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}).into()
}

fn allow(payload: &Value) -> Reply {
    if is_prompt(payload) { decision(json!({"behavior": "allow"})) } else { abstain(payload) }
}

/// Leaves the call to the other hooks and to Codex. For `PreToolUse` that is all that an allow does.
fn abstain(payload: &Value) -> Reply {
    Reply { stdout: if is_prompt(payload) { "" } else { "allow\n" }.into(), ..Reply::default() }
}

fn deny(payload: &Value, reason: &str) -> Reply {
    if is_prompt(payload) {
        return decision(json!({"behavior": "deny", "message": reason}));
    }
    Reply { stdout: String::new(), stderr: format!("{reason}\n"), status: 2 }
}
