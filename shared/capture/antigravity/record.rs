//! Antigravity's hook payloads, and its replies. agy ignores a whole reply that has an unknown field.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::transcript;
use super::turn::{self, OpenCall, Step};
use super::{CONFIG_DIR, GUARD_FLAG, conversations, project, tools};
use crate::follower;
use crate::open_calls;
use crate::{Hook, Recording};
use live_model::call::Call;
use live_model::event::{Body, NewEvent, Outcome};
use live_model::json::text_of;
use live_model::subagent;
use live_os::env;
use live_store::{CONVERSATION, Change};

const SUBAGENTS: &str = "agy:subagent:";
/// agy silently cuts an injected message at about 190 KB, so a long one goes in parts.
const MAX_STEP_BYTES: usize = 64 * 1024;

pub(super) fn record(hook: &Hook) -> Result<Recording> {
    if only_guards(hook) {
        // agy waits for hooks but not for the stream's reader, so only a hook can remove the rule in time.
        if let ("PostToolUse", Some(store)) = (event(hook), hook.store) {
            let call = tools::hooked_call(hook.payload, store.session(hook.session)?.cwd.as_ref());
            project_file(hook)?.remove_rule_of(&call)?;
        }
        return Ok(Recording::default());
    }
    let subagent = catch_up(hook, conversations::earlier_turns)?;
    Ok(match (event(hook), hook.store, &subagent) {
        ("PreToolUse", ..) => {
            let (call, open) = call(hook, subagent);
            vec![call.event().into(), open.save()].into()
        }
        ("PostToolUse", ..) => Recording { changes: after_tool(hook, subagent), stdout: "{}".into() },
        ("PreInvocation", _, None) => {
            let model = Some(hook.text("modelName")).filter(|name| !name.is_empty());
            let model = model.map(|name| Body::Model { model: name.into() }.into());
            // The gate is in the same plugin, or the same settings, as this hook.
            inject(hook, model.into_iter().chain([Change::Working(true), Change::GateWorks]).collect(), false)
        }
        ("PostInvocation", _, None) if hook.text("error").is_empty() => inject(hook, Vec::new(), true),
        ("Stop", Some(_), None) => {
            let error = Some(hook.text("error")).filter(|error| !error.is_empty());
            let mut changes: Vec<Change> = error.map(|error| NewEvent::failure(error).into()).into_iter().collect();
            changes.extend(turn::end(hook.log(), "the turn ended"));
            changes.into()
        }
        ("Stop", _, Some(id)) => {
            let error = Some(hook.text("error")).filter(|error| !error.is_empty());
            vec![subagent::end(id, if error.is_some() { Outcome::Failed } else { Outcome::Done }, error).into()].into()
        }
        ("Stop", None, _) => vec![Body::TurnEnd.into()].into(),
        _ => Recording::default(),
    })
}

pub fn only_guards(hook: &Hook) -> bool {
    hook.has_arg(GUARD_FLAG)
}

pub fn project_file(hook: &Hook) -> Result<project::File> {
    Ok(project::File::of(&env::user_home()?.join(CONFIG_DIR), hook.session))
}

pub fn event<'a>(hook: &'a Hook) -> &'a str {
    hook.args.last().map_or(hook.text("hookEventName"), String::as_str)
}

/// Reads the main conversation's transcript, or returns the subagent's id if the payload is from a subagent.
/// An unknown conversation id belongs to a subagent during a turn, and otherwise to the user's new conversation.
/// `earlier_turns` gives that conversation's history. It is a parameter to keep importing out of `live-gate`.
pub fn catch_up(hook: &Hook, earlier_turns: fn(&Hook) -> Vec<Change>) -> Result<Option<String>> {
    let (Some(store), conversation) = (hook.store, hook.text("conversationId")) else { return Ok(None) };
    let main = hook.note(CONVERSATION);
    let is_main = main.as_deref() == Some(conversation);
    if !is_main {
        let name = format!("{SUBAGENTS}{conversation}");
        if hook.note(&name).is_some() || (main.is_some() && hook.log().is_in_turn()) {
            // No payload says what a subagent is for.
            let start = subagent::start(conversation, None, "", "").once(&name);
            store.record(hook.session, vec![Change::note(name, ""), start.into()])?;
            return Ok(Some(conversation.into()));
        }
    }
    if !is_main || !transcript::is_attached(hook.log()) {
        let attached = transcript::attach(hook.log(), conversation, Path::new(hook.text("transcriptPath")));
        follower::record(store, hook.session, [attached, earlier_turns(hook)].concat())?;
    }
    transcript::catch_up(store, hook.session).map(|()| None)
}

pub fn call(hook: &Hook, subagent: Option<String>) -> (Call, OpenCall) {
    let (tool_call, step) = (&hook.payload["toolCall"], hook.payload["stepIdx"].as_u64().unwrap_or_default());
    // Hooks run in the plugin's folder, and before 1.5.4 a payload has neither `cwd` nor an id.
    let cwd = PathBuf::from(hook.payload["cwd"].as_str().unwrap_or(text_of(&hook.payload["workspacePaths"][0])));
    let id = tool_call["id"].as_str().map_or_else(|| format!("{}:{step}", hook.text("conversationId")), Into::into);
    let call = tools::call(id, text_of(&tool_call["name"]), &tool_call["args"], &cwd, subagent);
    let open = OpenCall::new(&call, Step { index: step, diffs: tools::diffs(&call), succeeded: false });
    (call, open)
}

fn after_tool(hook: &Hook, subagent: Option<String>) -> Vec<Change> {
    if hook.store.is_none() {
        return Vec::new();
    }
    let (call, _) = call(hook, subagent);
    let Some(mut open) = open_calls::all::<Step>(hook.log()).into_iter().find(|open| open.id == call.id) else {
        // No `PreToolUse` has run for this call, or it has been closed already.
        let ran = hook.text("error").is_empty() && !call.tool.is_empty();
        return if ran { vec![call.event().into(), Change::ran(&call)] } else { Vec::new() };
    };
    // The payload has no output. The main agent's comes later from the transcript; a subagent's is never read.
    match hook.text("error") {
        "" if open.subagent.is_none() => {
            open.detail.succeeded = true;
            vec![open.save()]
        }
        error => turn::finish_call(&open, error.is_empty(), error),
    }
}

/// Hands the queued messages to the model. After a model step, `force` is needed or the turn ends unanswered.
fn inject(hook: &Hook, mut changes: Vec<Change>, force: bool) -> Recording {
    let messages = hook.take_messages(&mut changes);
    let (notes, mut steps) = (hook.take_next_turn_notes(&mut changes), Vec::new());
    for text in hook.take_briefing().into_iter().chain(notes).chain(messages) {
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(rest.floor_char_boundary(MAX_STEP_BYTES));
            steps.push(json!({"userMessage": part}));
        }
    }
    let stdout = match (steps.is_empty(), force) {
        (true, _) => String::new(),
        (false, false) => json!({"injectSteps": steps}).to_string(),
        (false, true) => json!({"injectSteps": steps, "terminationBehavior": "force_continue"}).to_string(),
    };
    Recording { changes, stdout }
}
