//! Antigravity's open calls, and the end of a turn.

use serde::{Deserialize, Serialize};

use crate::{SessionLog, open_calls};
use live_model::event::{Body, Outcome};
use live_model::{call, subagent};
use live_store::Change;

pub type OpenCall = open_calls::OpenCall<Step>;

/// What is kept of a call until the transcript has its result.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub index: u64,
    /// The path and diff of each file that the call changes.
    pub diffs: Vec<(String, String)>,
    /// Whether `PostToolUse` has reported success.
    pub succeeded: bool,
}

/// Records a call's result, with its diffs if it succeeded.
pub fn finish_call(open: &OpenCall, ok: bool, output: &str) -> Vec<Change> {
    let diffs =
        open.detail.diffs.iter().filter(|_| ok).map(|(path, diff)| call::file_diff(&open.id, path, diff.clone()));
    open.finish(ok, output).into_iter().chain(diffs.map(|diff| diff.subagent(open.subagent.clone()).into())).collect()
}

/// The main agent's open calls, in the order of their steps.
pub fn calls(log: SessionLog) -> Vec<OpenCall> {
    let mut calls: Vec<OpenCall> = open_calls::of(log, None);
    calls.sort_by_key(|call| call.detail.index);
    calls
}

/// Ends the main agent's turn, and the calls that have no result.
pub fn end(log: SessionLog, reason: &str) -> Vec<Change> {
    let results = calls(log).into_iter().flat_map(|open| match open.detail.succeeded {
        true => finish_call(&open, true, ""),
        false => open.abandon(reason).into(),
    });
    // Whether a subagent always reports its own end is not known, and a lost one would keep the session working.
    let busy: Vec<OpenCall> = open_calls::all(log);
    let idle = log.subagents().into_iter().filter(|id| busy.iter().all(|open| open.subagent.as_ref() != Some(id)));
    let ends = idle.map(|id| subagent::end(&id, Outcome::Done, None).into());
    results
        .chain(ends)
        .chain([Change::Abandoned { subagent: None, reason: reason.into() }, Body::TurnEnd.into()])
        .collect()
}
