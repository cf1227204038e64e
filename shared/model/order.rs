//! Orders: what the owner asks a session's keeper to do.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::refusal::Refusal;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    Interrupt,
    Model {
        name: String,
    },
    Effort {
        level: String,
    },
    /// One of the agent's slash commands or skills, with its slash and arguments.
    Command {
        text: String,
    },
    /// Enters or leaves plan mode.
    Plan {
        on: bool,
    },
    Stop,
}

/// Checks the name of a model or an effort, which may be typed into a terminal or passed as an argument.
pub fn check_name(name: &str, what: &str) -> Result<()> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@+[]()=,".contains(c));
    let valid = plain && name.len() <= 200 && name.starts_with(|c: char| c.is_ascii_alphanumeric());
    ensure!(valid, Refusal::Invalid(format!("{name:?} is not {what}")));
    Ok(())
}
