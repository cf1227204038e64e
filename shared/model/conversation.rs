//! A conversation that an agent has saved, and can carry on.

use serde::{Deserialize, Serialize};

use crate::clock::Millis;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    /// The agent's own id for it.
    pub id: String,
    pub title: String,
    pub updated_at: Millis,
    pub account: Option<String>,
    /// The session that has recorded it, if any.
    pub session: Option<String>,
    pub is_running: bool,
    /// A script began it, with one prompt and no terminal.
    pub is_scripted: bool,
}
