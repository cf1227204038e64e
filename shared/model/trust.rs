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

/// Where the level in force comes from. An earlier source outranks a later one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A policy has a mistake, so nothing passes.
    Mistake,
    Session,
    Project,
    PolicyFile,
    Everywhere,
    Config,
    Default,
}

impl Source {
    /// Completes "The level is …".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Mistake => "lowered until a mistake in a file is mended",
            Self::Session => "set for this session",
            Self::Project => "set for this project",
            Self::PolicyFile => "set in .live/policy.json",
            Self::Everywhere => "set for everywhere",
            Self::Config => "set in config.json",
            Self::Default => "the default",
        }
    }
}

/// The level in force in a session or folder, and the levels around it.
#[derive(Clone, Debug, Serialize)]
pub struct Levels {
    pub trust: Trust,
    pub source: Source,
    /// The session's own choice.
    pub session: Option<Trust>,
    /// What a new session in the project gets. `None` outside a project.
    pub project: Option<Trust>,
    pub everywhere: Trust,
    /// A mistake in a file, or that the project's file waits to be accepted.
    pub problem: Option<String>,
}

/// Such as "34 calls passed, 6 asked". `None` if no call met the gate.
pub fn counts(passed: i64, asked: i64) -> Option<String> {
    let calls = if passed == 1 { "call" } else { "calls" };
    (passed + asked > 0).then(|| format!("{passed} {calls} passed, {asked} asked"))
}
