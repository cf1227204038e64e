//! The gate: `live_policy::decide` says what happens to a call, and this records it and waits for the answer.
//! Every error from here must be treated as a denial.

mod background;
mod deadline;
mod grounds;
pub mod guard;
mod wait;

pub use background::BackgroundAsk;
pub use deadline::{Patience, WORK_LIMIT};
pub use grounds::Grounds;
use live_model::event::{Answer, PermissionAnswer};
pub use live_policy::{Facts, PlanMode, Ruling};
pub use wait::{Ask, Gate};

/// What the agent's terminal shows when a hook's reply ends the turn after a time-out.
pub const STOPPED: &str = "live: nobody answered in time, so the call was denied and the turn has stopped";

/// What the agent is told about an answer that is not an allow.
pub fn denial(answer: &PermissionAnswer) -> String {
    match (answer.answer, &answer.reason) {
        (Answer::Timeout, _) => deadline::TIMED_OUT.into(),
        (Answer::Withdrawn, reason) => format!("live: the request was withdrawn: {}", reason.as_deref().unwrap_or("")),
        (_, None) if let Some(rule) = &answer.rule => format!("Denied by the user's rule: {rule}"),
        (_, Some(reason)) => format!("Denied by {}: {reason}", answer.by),
        (_, None) => format!("Denied by {}", answer.by),
    }
}

/// What the agent is told when the gate itself has failed.
pub fn offline(cause: impl std::fmt::Display) -> String {
    format!("live: approvals offline — tool call denied: {cause:#}")
}
