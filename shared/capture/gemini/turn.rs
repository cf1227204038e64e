//! What hooks and the keeper know of the current turn. It is kept in the session's notes.

use serde::{Deserialize, Serialize};

use super::tools::{INVOKE_AGENT, SOME_SUBAGENT, ToolUse};
use crate::{SessionLog, open_calls};
use live_model::event::{Body, NewEvent, Outcome};
use live_model::subagent;
use live_store::Change;

/// The newest turn's id. It keys `turn_end`, which both a hook and the keeper may record.
pub const TURN: &str = "gemini:turn";
const DIALOGS: &str = "gemini:dialog:";

/// One of Gemini's own dialogs, which is open or about to be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dialog {
    /// The call's id, where the call is known.
    pub id: String,
    pub call: Option<ToolUse>,
    /// Text that the dialog shows, used to recognise it on the screen.
    pub shows: String,
    pub plan: Option<String>,
}

impl Dialog {
    pub fn opened(&self) -> Change {
        Change::json_note(format!("{DIALOGS}{}", self.id), self)
    }
}

pub fn dialog_closed(id: &str) -> Change {
    Change::forget(format!("{DIALOGS}{id}"))
}

/// Opens a call. A subagent's first call shows that it has started, along with any that it cannot be told from.
pub fn call_opened(log: SessionLog, opened: &ToolUse) -> Vec<Change> {
    let invoked = opened.subagent.iter().flat_map(|_| calls(log)).filter(|open| open.tool == INVOKE_AGENT);
    let start = invoked.map(|invoked| invoked.subagent_start().into());
    start.chain([open_calls::OpenCall::new(&opened.call(), opened).save()]).collect()
}

pub fn call_closed(id: &str) -> [Change; 2] {
    [open_calls::close(id), dialog_closed(id)]
}

/// The open calls, oldest first.
pub fn calls(log: SessionLog) -> Vec<ToolUse> {
    open_calls::all(log).into_iter().map(|open| open.detail).collect()
}

pub fn dialogs(log: SessionLog) -> Vec<Dialog> {
    log.json_notes(DIALOGS)
}

/// Ends the turn, and closes its requests, calls and dialogs.
pub fn end(log: SessionLog, reason: &str) -> Vec<Change> {
    let running = log.subagents();
    let agents = [None, Some(SOME_SUBAGENT.to_owned())].into_iter().chain(running.iter().cloned().map(Some));
    let mut changes = Vec::from_iter(agents.map(|subagent| Change::Abandoned { subagent, reason: reason.into() }));
    changes.extend(open_calls::all::<ToolUse>(log).iter().flat_map(|open| open.abandon(reason)));
    changes.extend(running.iter().map(|id| subagent::end(id, Outcome::Stopped, None).into()));
    changes.extend(dialogs(log).iter().map(|dialog| dialog_closed(&dialog.id)));
    let end = NewEvent { key: log.note(TURN).map(|id| format!("turn:{id}")), ..NewEvent::new(Body::TurnEnd) };
    changes.extend([end.into(), Change::Working(false)]);
    changes
}
