//! What a hub may do to a machine.

use std::fmt;

use serde::{Deserialize, Serialize};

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
