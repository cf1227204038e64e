//! What a hub may do to a machine, and what it adds to a session.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::access::Role;

/// What a machine's owner lets a hub do. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Allow {
    Watch,
    /// Answers, messages and interrupts.
    #[default]
    Answer,
    /// The terminal, files, new sessions, undo, rules and levels.
    All,
}

impl fmt::Display for Allow {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// Where a hub's session runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The machine's name.
    pub machine: String,
    pub machine_id: String,
    /// The name of the member whose machine it is.
    pub owner: String,
    pub online: bool,
    pub allow: Allow,
    /// The role in this session of the person who asks.
    pub role: Role,
}
