//! What the API needs from a server, as use cases.
//!
//! The API has checked the caller's token, role and session before it calls any of these. They may block. An error
//! that is a [`Refusal`](live_model::refusal::Refusal) reaches the caller with its status, and any other becomes a 500.

mod accounts;
mod actions;
mod changes;
mod machine;
mod sessions;

use anyhow::Result;
use live_model::access::Access;
use live_model::session::Session;

pub use accounts::{Accounts, PushKeys, PushSubscription, ShareLink, TestOutcome, TestResult};
pub use actions::{Actions, SessionChanges};
pub use changes::Changes;
pub use machine::{AgentOption, Machine, ModelList, StartOptions, StartRequest};
pub use sessions::{SessionQuery, Sessions, Snapshot};

/// The server of the machine that runs the agents.
pub trait Backend: Server + Actions + Changes + Machine {}

/// What a machine's server and a hub both have: people, and sessions to read.
pub trait Server: Accounts + Sessions {
    const IS_HUB: bool = false;

    /// Whether the caller has anywhere to start a session.
    fn can_start(&self, caller: &Access) -> Result<bool>;

    /// Whether the page may resume a session, or hand it off, in its folder.
    fn can_start_in(&self, session: &Session) -> bool;

    /// The origin by which other devices reach the server, such as `https://example.com`. Loopback is always accepted.
    fn public_origin(&self) -> Option<String>;

    /// Each agent's name in the log, with the label that the page shows for it.
    fn agent_labels(&self) -> Vec<(&str, &str)>;

    /// Records the cause of a 500.
    fn log_failure(&self, message: &str);
}
