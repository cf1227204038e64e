//! Trust levels: how much passes without a question.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Each level passes all that the levels before it pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// Only what a rule covers.
    #[default]
    Ask,
    /// Also what is proven to only read inside the project, and the agent's own bookkeeping.
    Read,
    /// Also proven edits inside the project.
    Edit,
}

impl Trust {
    pub const ALL: [Self; 3] = [Self::Ask, Self::Read, Self::Edit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::Read => "read",
            Self::Edit => "edit",
        }
    }

    /// What the level passes, in a few words.
    pub fn passes(self) -> &'static str {
        match self {
            Self::Ask => "only what a rule covers",
            Self::Read => "reads inside the project",
            Self::Edit => "reads and edits inside the project",
        }
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Trust {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|level| level.name() == name).ok_or("a trust level is ask, read or edit")
    }
}
