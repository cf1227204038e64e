//! Codex's open calls. `PreToolUse` opens one, and its result in the rollout or in a hook closes it.

use super::tools;
use crate::SessionLog;
use crate::open_calls::{self, OpenCall, input_digest};
use live_model::call::Call;
use live_model::event::Body;
use live_store::Change;

pub fn open(call: &Call) -> OpenCall {
    let mut open = OpenCall::new(call, ());
    // `PermissionRequest` adds a description to these tools' input, and may trim the command.
    if let (tools::SHELL | tools::PATCH, Some(command)) = (call.tool.as_str(), call.input["command"].as_str()) {
        open.input_digest = input_digest(&command.trim().into());
    }
    open
}

/// The id of the newest open call with the same input. `PermissionRequest` carries no id.
pub fn find_id(log: SessionLog, asked: &Call) -> Option<String> {
    let wanted = open(asked);
    let mut newest_first = open_calls::of::<()>(log, asked.subagent.as_deref()).into_iter().rev();
    newest_first.find(|call| call.tool == wanted.tool && call.input_digest == wanted.input_digest).map(|call| call.id)
}

/// After an interrupt, an allow must not pass a later call with the same input. The calls stay open for their results.
pub(super) fn forget_inputs(log: SessionLog, subagent: Option<&str>) -> Vec<Change> {
    let mut calls = open_calls::of::<()>(log, subagent);
    calls.iter_mut().for_each(|call| call.input_digest.clear());
    calls.iter().map(OpenCall::save).collect()
}

/// Closes each call that has a result among `changes`.
pub(super) fn close_finished(changes: &mut Vec<Change>) {
    let finished = changes.iter().filter_map(|change| match change {
        Change::Event(event) if let Body::ToolResult { call, .. } = &event.content.body => {
            Some(open_calls::close(call))
        }
        _ => None,
    });
    changes.extend(finished.collect::<Vec<_>>());
}
