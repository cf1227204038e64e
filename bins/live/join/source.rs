//! Where a session is read and steered: this machine's log, or a server.

use anyhow::Result;
use live_model::event::Event;
use live_model::rule::Scope;
use live_model::slash::SlashCommand;
use live_model::trust::Trust;
use live_store::{Decision, Order, Refusal, Role, Session};
use serde::Deserialize;

/// How many events from before the join are shown.
pub const HISTORY: usize = 200;

#[derive(Clone, Copy)]
pub enum Range {
    Latest,
    /// With `wait`, it waits a few seconds for an event if there is none yet.
    After {
        seq: i64,
        wait: bool,
    },
}

/// A consistent snapshot of the session.
#[derive(Deserialize)]
pub struct Update {
    pub events: Vec<Event>,
    pub session: Session,
    /// The open requests.
    pub requests: Vec<Open>,
    /// Who is watching. Only a server knows.
    pub watching: Vec<String>,
}

#[derive(Deserialize)]
pub struct Open {
    #[serde(flatten)]
    pub request: Event,
    /// Part of it is hidden from this person, so only the owner can answer it.
    #[serde(default)]
    pub masked: bool,
}

impl From<Event> for Open {
    fn from(request: Event) -> Self {
        Self { request, masked: false }
    }
}

impl Update {
    pub fn last_seq(&self, before: i64) -> i64 {
        self.events.last().map_or(before, |event| event.seq)
    }
}

pub trait Source: Send + Sync {
    /// The name under which answers and messages are recorded.
    fn name(&self) -> &str;

    fn role(&self) -> Role;

    fn read(&self, range: Range) -> Result<Update>;

    fn answer(&self, request: &str, decision: Decision) -> Result<()>;

    /// A repeat of `id` is stored once.
    fn send(&self, id: &str, text: &str) -> Result<()>;

    /// Only the owner may give orders, or list commands and files.
    fn order(&self, order: &Order) -> Result<()>;

    fn commands(&self) -> Result<Vec<SlashCommand>>;

    /// The paths in the session's folder that best match `query`.
    fn file_names(&self, query: &str) -> Result<Vec<String>>;

    /// Gives this tool call, and the session's others, more time.
    fn extend(&self, request: &str) -> Result<()>;

    fn retry(&self) -> Result<()>;

    fn set_trust(&self, level: Trust, scope: Scope) -> Result<()>;

    /// Signs out, if joining signed in.
    fn leave(&self) {}
}

/// Whether trying again could not help.
pub fn is_permanent(error: &anyhow::Error) -> bool {
    error.is::<Refusal>()
}
