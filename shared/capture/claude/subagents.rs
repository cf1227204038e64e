//! When Claude's subagents start and end.
//!
//! `SubagentStart` does not say what a subagent is for. That is in a file which Claude writes only after the hook,
//! and in the result of a launch in the background. So a subagent starts with the first of those to be seen.

use std::path::Path;

use serde_json::Value;

use super::{payload, replies, tools, transcript};
use crate::{Hook, SessionLog, open_calls};
use live_model::call::Call;
use live_model::event::{NewEvent, Outcome};
use live_model::json::{items_of, text_of};
use live_model::{subagent, text};
use live_store::Change;

/// The tags around a message from another agent, which Claude submits as if it were a prompt.
const AGENT_MESSAGES: [&str; 3] = ["agent-message", "teammate-message", "cross-session-message"];
const NOTICE_CHARS: usize = 2000;

/// The key of a subagent's first start. It stops a late report of the launch from reviving one that has ended.
fn first_start(id: &str) -> String {
    format!("subagent:{id}")
}

/// Whether the payload is from a request of Claude's own, such as `/btw` or a compaction. It has an id, but no type.
pub fn is_side_request(hook: &Hook) -> bool {
    payload::subagent(hook).is_some() && hook.text("agent_type").is_empty()
}

/// What Claude has filed about a subagent, or null.
fn details(hook: &Hook, id: &str) -> Value {
    let path = transcript::of_subagent(Path::new(hook.text("transcript_path")), id).with_extension("meta.json");
    live_os::lines::read_file(path).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

/// `SubagentStart`. It can name only a subagent that takes its work up again.
pub fn resumed(hook: &Hook) -> Option<Change> {
    details(hook, hook.text("agent_id")).is_object().then(|| is_at_work(hook)).flatten()
}

/// The start of the payload's subagent, unless it is known to work. Claude can send one on after its stop.
pub fn is_at_work(hook: &Hook) -> Option<Change> {
    let id = payload::subagent(hook).filter(|id| !is_side_request(hook) && !hook.log().subagents().contains(id))?;
    let key = Some(first_start(&id)).filter(|key| !hook.log().has_key(key));
    Some(NewEvent { key, ..start(hook, &id) }.into())
}

fn start(hook: &Hook, id: &str) -> NewEvent {
    let details = details(hook, id);
    subagent::start(id, details["toolUseId"].as_str(), hook.text("agent_type"), text_of(&details["description"]))
}

/// The start of the subagent that a call has launched in the background, on this machine.
pub fn launched(call: &Call, response: &Value) -> Option<Change> {
    let id = response["agentId"].as_str().filter(|_| response["isAsync"] == true && !tools::runs_elsewhere(call))?;
    let (name, task) = (text_of(&call.input["subagent_type"]), text_of(&call.input["description"]));
    Some(subagent::start(id, Some(&call.id), name, task).once(first_start(id)).into())
}

/// `SubagentStop`, or a subagent's `StopFailure` or `Interrupt`.
pub fn stops(hook: &Hook, outcome: Outcome, reason: Option<&str>) -> Vec<Change> {
    let Some(id) = payload::subagent(hook).filter(|_| !is_side_request(hook)) else { return Vec::new() };
    // This hook runs inside the hand-back, whose result is still to come.
    let open = payload::open_calls(hook);
    let handback = open.iter().rfind(|call| call.tool == tools::HANDBACK).filter(|_| outcome == Outcome::Done);
    let mut changes = vec![start(hook, &id).once(first_start(&id)).into()];
    changes.extend(replies::catch_up(hook, handback.is_none()));
    if let Some(call) = handback {
        changes.push(tools::report(&call.id, hook.text("last_assistant_message")).subagent(Some(id.clone())).into());
    }
    changes.extend(end_sparing(hook.log(), &id, outcome, reason, handback.map(|call| call.id.as_str())));
    // Claude is about to wake the main agent with the news. The session must not look idle in between.
    let details = details(hook, &id);
    let is_listed = items_of(&hook.payload["background_tasks"]).iter().any(|task| task["id"] == *id);
    let wakes = (is_listed || details["requestShape"] == "background") && details["spawnDepth"].as_u64() <= Some(1);
    let is_first_stop = hook.payload["stop_hook_active"] != true || handback.is_some();
    changes.extend((wakes && is_first_stop && outcome != Outcome::Stopped).then_some(Change::Working(true)));
    changes
}

/// Ends a subagent, with its calls and requests.
pub fn end(log: SessionLog, id: &str, outcome: Outcome, reason: Option<&str>) -> Vec<Change> {
    end_sparing(log, id, outcome, reason, None)
}

fn end_sparing(log: SessionLog, id: &str, outcome: Outcome, reason: Option<&str>, call: Option<&str>) -> Vec<Change> {
    let mut open = open_calls::of(log, Some(id));
    open.retain(|open| Some(open.id.as_str()) != call);
    let why = if outcome == Outcome::Stopped { "the subagent was stopped" } else { "the subagent ended" };
    [open_calls::abandon(&open, Some(id.into()), why), vec![subagent::end(id, outcome, reason).into()]].concat()
}

/// Ends the subagents that did not outlive the main agent's turn. No hook reports one that is killed.
pub fn ended_with_turn(hook: &Hook) -> Vec<Change> {
    let tasks = hook.payload["background_tasks"].as_array();
    // A workflow's subagents, and nested ones, are not listed themselves.
    let none_runs = tasks.is_some_and(|tasks| tasks.iter().all(|task| task["type"] == "shell"));
    let open = payload::open_calls(hook);
    let was_awaited = |id: &str| {
        let details = details(hook, id);
        details["requestShape"] != "background" && open.iter().any(|call| details["toolUseId"] == *call.id)
    };
    let gone = hook.log().subagents().into_iter().filter(|id| none_runs || was_awaited(id));
    gone.flat_map(|id| end(hook.log(), &id, Outcome::Stopped, None)).collect()
}

/// What a prompt means, if Claude wrote it to pass on news of a background task or of another agent.
pub fn news(log: SessionLog, prompt: &str) -> Option<Vec<Change>> {
    let notice = |text: &str| vec![NewEvent::notice(text::one_line(text, NOTICE_CHARS)).into()];
    if prompt.starts_with("<task-notification>") {
        let [id, status, summary] = ["task-id", "status", "summary"].map(|tag| inside(prompt, tag));
        return Some(match (id.filter(|id| log.has_key(&first_start(id))), status) {
            // Its own stop has said so, and it may be at work again by now.
            (Some(_), Some("completed")) => Vec::new(),
            (Some(id), Some("failed")) => end(log, id, Outcome::Failed, summary),
            (Some(id), _) => end(log, id, Outcome::Stopped, None),
            (None, _) => notice(summary.unwrap_or("A background task ended")),
        });
    }
    let (opening, rest) = prompt.strip_prefix('<')?.split_once('>')?;
    let tag = opening.split(' ').next().filter(|tag| AGENT_MESSAGES.contains(tag))?;
    let said = rest.trim_end().strip_suffix(&format!("</{tag}>"))?;
    // A report is in the log already, as its subagent's last reply.
    let is_report = said.contains("\n[Subagent hand-back]");
    Some(if is_report { Vec::new() } else { notice(&format!("From another agent: {said}")) })
}

pub(crate) fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}
