//! Tool calls that have begun and have no result yet.
//!
//! Some payloads name no call, and an interrupted turn reports no results. Each hook is a new process, so the
//! open calls are kept in the session's notes. A process that reads a whole stream keeps them in a [`Tracker`].

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::SessionLog;
use live_model::call::{self, Call};
use live_model::clock::{self, Millis};
use live_model::text;
use live_store::Change;

const NOTE_PREFIX: &str = "open_call:";

/// `D` is whatever else an agent's module must remember about the call.
#[derive(Serialize, Deserialize)]
pub struct OpenCall<D = ()> {
    pub id: String,
    pub tool: String,
    pub subagent: Option<String>,
    pub input_digest: String,
    pub detail: D,
    opened_at: Millis,
}

impl<D: Serialize> OpenCall<D> {
    pub fn new(call: &Call, detail: D) -> Self {
        Self {
            id: call.id.clone(),
            tool: call.tool.clone(),
            subagent: call.subagent.clone(),
            input_digest: input_digest(&call.input),
            detail,
            opened_at: clock::now(),
        }
    }

    pub fn save(&self) -> Change {
        Change::json_note(format!("{NOTE_PREFIX}{}", self.id), self)
    }

    /// Records the call's result and closes it.
    pub fn finish(&self, ok: bool, output: &str) -> [Change; 2] {
        [call::result(&self.id, ok, output).subagent(self.subagent.clone()).into(), close(&self.id)]
    }

    /// Closes a call that the agent dropped without a result.
    pub fn abandon(&self, reason: &str) -> [Change; 2] {
        [call::unfinished(&self.id, reason).subagent(self.subagent.clone()).into(), close(&self.id)]
    }
}

pub fn input_digest(input: &Value) -> String {
    text::digest(input.to_string())
}

/// Closes a call whose result is recorded separately.
pub fn close(id: &str) -> Change {
    Change::forget(format!("{NOTE_PREFIX}{id}"))
}

/// Every open call of the session, oldest first.
pub fn all<D: DeserializeOwned>(log: SessionLog) -> Vec<OpenCall<D>> {
    let mut calls: Vec<OpenCall<D>> = log.json_notes(NOTE_PREFIX);
    calls.sort_by_key(|call| call.opened_at);
    calls
}

/// The open calls of the main agent or of one subagent, oldest first.
pub fn of<D: DeserializeOwned>(log: SessionLog, subagent: Option<&str>) -> Vec<OpenCall<D>> {
    all(log).into_iter().filter(|call| call.subagent.as_deref() == subagent).collect()
}

/// The id of the oldest open call. Text that is read only now was written before that call.
pub fn oldest_id(log: SessionLog, subagent: Option<&str>) -> Option<String> {
    of::<()>(log, subagent).into_iter().next().map(|call| call.id)
}

/// Closes calls that the main agent or one subagent has dropped, and withdraws its open requests.
pub fn abandon(calls: &[OpenCall], subagent: Option<String>, reason: &str) -> Vec<Change> {
    let withdrawn = (!calls.is_empty()).then(|| Change::Abandoned { subagent, reason: reason.into() });
    withdrawn.into_iter().chain(calls.iter().flat_map(|call| call.abandon(reason))).collect()
}

/// The open calls of a stream, oldest first. They are kept in memory, since the log may lag behind the stream.
pub struct Tracker<D = ()>(Vec<(Call, D)>);

impl<D> Default for Tracker<D> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<D> Tracker<D> {
    pub fn open(&mut self, call: Call, detail: D) {
        self.0.push((call, detail));
    }

    pub fn get(&self, id: &str) -> Option<&Call> {
        self.0.iter().map(|(call, _)| call).find(|call| call.id == id)
    }

    /// Stops tracking the oldest call that `which` picks.
    pub fn take(&mut self, which: impl Fn(&Call, &D) -> bool) -> Option<(Call, D)> {
        self.0.extract_if(.., |(call, detail)| which(call, detail)).next()
    }

    pub fn take_all(&mut self, which: impl Fn(&Call, &D) -> bool) -> Vec<(Call, D)> {
        self.0.extract_if(.., |(call, detail)| which(call, detail)).collect()
    }

    /// Closes the main agent's calls, which it has dropped without a result.
    pub fn abandon(&mut self, reason: &str) -> Vec<Change> {
        self.abandon_of(None, reason)
    }

    /// The same for the main agent or one subagent.
    pub fn abandon_of(&mut self, subagent: Option<&str>, reason: &str) -> Vec<Change> {
        let dropped = self.take_all(|call, _| call.subagent.as_deref() == subagent);
        dropped.iter().flat_map(|(call, _)| OpenCall::new(call, ()).abandon(reason)).collect()
    }
}
