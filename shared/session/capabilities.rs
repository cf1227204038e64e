//! What an agent supports, in its own terminal or headless.

use serde::Serialize;

/// One row of a table of `live agents`.
#[derive(Debug, Serialize)]
pub struct Capabilities {
    /// Where the session's events come from: hooks and files, or a protocol.
    #[serde(skip)]
    pub source: &'static str,
    /// The version of the real program that the tests run in this way, or `None` if they never have.
    pub tested_on: Option<&'static str>,
    pub approvals: Support,
    pub messages: Support,
    pub interrupt: Support,
    pub model_switch: Support,
    pub plan: Support,
    pub resume: Support,
    pub handoff: Support,
    /// What no hook sees, and other limits that a user should know.
    pub gaps: &'static [&'static str],
}

/// Whether something works, with a few words on how or why not.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "support", content = "note", rename_all = "snake_case")]
pub enum Support {
    Yes(&'static str),
    Partly(&'static str),
    No(&'static str),
}
