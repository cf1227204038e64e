//! Passing on what people do. Each method returns once the session's machine has recorded the action.

use std::time::Duration;

use anyhow::Result;
use live_model::access::Access;
use live_model::clock::Millis;
use live_model::decision::Decision;
use live_model::event::{Event, PermissionAnswer};
use live_model::order::Order;
use live_model::rule::{Scope, StoredRule};
use live_model::session::Session;
use live_model::trust::Trust;
use serde::Deserialize;

pub trait Actions {
    /// Fails with `Refusal::TooLate` if another answer came first.
    fn answer(&self, caller: &Access, request: &Event, decision: Decision) -> Result<PermissionAnswer>;

    /// Lets a tool call wait `time` longer, and gives its new `expires_at`.
    fn extend(&self, caller: &Access, request: &Event, time: Duration) -> Result<Millis>;

    /// Tells the agent to try again after a time-out or a failed turn.
    fn retry(&self, caller: &Access, session: &str) -> Result<()>;

    /// A repeated `id` is stored once.
    fn send_message(&self, caller: &Access, session: &str, id: &str, text: String) -> Result<()>;

    /// Fails with `Refusal::Forbidden` if a guest names someone else's message.
    fn withdraw_message(&self, caller: &Access, session: &str, id: &str) -> Result<()>;

    /// Waits until the order has been carried out, or has failed.
    fn order(&self, caller: &Access, session: &str, order: &Order) -> Result<()>;

    fn change_session(&self, caller: &Access, session: &str, changes: SessionChanges) -> Result<Session>;

    fn delete_session(&self, caller: &Access, session: &str) -> Result<()>;

    fn set_session_trust(&self, caller: &Access, session: &str, level: Trust, scope: Scope) -> Result<()>;

    fn rules(&self) -> Result<Vec<StoredRule>>;

    fn remove_rule(&self, caller: &Access, id_prefix: &str) -> Result<()>;
}

/// A field that is `None` stays as it is.
#[derive(Deserialize)]
pub struct SessionChanges {
    pub title: Option<String>,
    pub archived: Option<bool>,
    pub seen_seq: Option<i64>,
}
