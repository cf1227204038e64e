//! What hooks and the keeper know of the current turn. It is kept in the session's notes.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tools::ToolUse;
use live_model::event::{Body, NewEvent};
use live_store::{Change, State, Store};

/// Names the newest turn, so that it ends once, whoever sees it end.
pub const TURN: &str = "gemini:turn";
const CALLS: &str = "gemini:call:";
const DIALOGS: &str = "gemini:dialog:";

/// One of Gemini's own dialogs, which is open or about to be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dialog {
    /// The call's id, where the call is known.
    pub id: String,
    pub call: Option<ToolUse>,
    /// Text that the dialog shows, and that tells it from others.
    pub shows: String,
    pub plan: Option<String>,
}

impl Dialog {
    pub fn opened(&self) -> Result<Change> {
        Ok(Change::note(format!("{DIALOGS}{}", self.id), serde_json::to_string(self)?))
    }
}

pub fn dialog_closed(id: &str) -> Change {
    Change::forget(format!("{DIALOGS}{id}"))
}

pub fn call_opened(call: &ToolUse) -> Result<Change> {
    Ok(Change::note(format!("{CALLS}{}", call.id), serde_json::to_string(call)?))
}

pub fn call_closed(id: &str) -> [Change; 2] {
    [Change::forget(format!("{CALLS}{id}")), dialog_closed(id)]
}

/// The notes of one session. With no log to read there are none.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub store: Option<&'a Store>,
    pub session: &'a str,
}

impl Turn<'_> {
    fn all<T: DeserializeOwned>(self, prefix: &str) -> Vec<T> {
        let notes = self.store.and_then(|store| store.notes(self.session, prefix).ok()).unwrap_or_default();
        notes.iter().filter_map(|(_, json)| serde_json::from_str(json).ok()).collect()
    }

    pub fn calls(self) -> Vec<ToolUse> {
        self.all(CALLS)
    }

    pub fn dialogs(self) -> Vec<Dialog> {
        self.all(DIALOGS)
    }

    pub fn is_running(self) -> bool {
        self.store.and_then(|store| store.session(self.session).ok()).is_some_and(|found| found.state != State::Idle)
    }

    pub fn has_stored(self, key: &str) -> bool {
        self.store.is_some_and(|store| store.has_key(self.session, key).unwrap_or(false))
    }

    /// Ends the turn, and all that was still open in it.
    pub fn end(self, reason: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        for subagent in [None, Some("subagent".to_owned())] {
            changes.push(Change::Abandoned { subagent, reason: reason.into() });
        }
        for open in self.calls() {
            let result = live_model::call::result(&open.id, false, &format!("No result: {reason}"));
            changes.push(result.subagent(open.call().subagent).into());
            changes.extend(call_closed(&open.id));
        }
        changes.extend(self.dialogs().iter().map(|dialog| dialog_closed(&dialog.id)));
        let name = self.store.and_then(|store| store.note(self.session, TURN).ok().flatten());
        let end = NewEvent { key: name.map(|name| format!("turn:{name}")), ..NewEvent::new(Body::TurnEnd) };
        changes.extend([end.into(), Change::Working(false)]);
        changes
    }
}
