//! An agent's slash commands and skills, which the owner can run as orders.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{items_of, text_of};
use crate::message::MAX_MESSAGE_BYTES;
use crate::refusal::Refusal;
use crate::text;

/// The note that holds a running session's commands, as a JSON array of [`SlashCommand`].
pub const COMMANDS: &str = "run:commands";
/// `live` has orders of its own for these, which leave the user's settings alone.
const OWN_ORDERS: &str = "model plan";
const MAX_COMMANDS: usize = 1000;
const DESCRIPTION_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlashCommand {
    /// Without the slash. A subcommand follows after a space.
    pub name: String,
    pub description: String,
}

impl SlashCommand {
    pub fn new(name: &str, description: &str) -> Self {
        Self { name: name.into(), description: text::one_line(description, DESCRIPTION_CHARS) }
    }

    /// For an agent that can only be given a new conversation.
    pub fn clear() -> Self {
        Self::new("clear", "Start a new conversation")
    }

    pub fn compact() -> Self {
        Self::new("compact", "Summarise the conversation to free up context")
    }

    /// From an agent's JSON array of objects with the same two fields.
    pub fn read_all(listed: &Value) -> impl Iterator<Item = Self> {
        items_of(listed).iter().map(|found| Self::new(text_of(&found["name"]), text_of(&found["description"])))
    }
}

/// The commands to offer, in the agent's order. Of two with one name, the first is kept.
pub fn offered(commands: impl IntoIterator<Item = SlashCommand>) -> Vec<SlashCommand> {
    let is_offered = |SlashCommand { name, .. }: &SlashCommand| {
        name.starts_with(char::is_alphanumeric)
            && !name.contains(char::is_control)
            && !text::is_listed(OWN_ORDERS, name)
    };
    let mut names = HashSet::new();
    let is_first = |command: &SlashCommand| names.insert(command.name.clone());
    commands.into_iter().filter(is_offered).filter(is_first).take(MAX_COMMANDS).collect()
}

/// A command as the owner typed it.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub name: String,
    pub arguments: String,
}

impl Invocation {
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(
            text.len() <= MAX_MESSAGE_BYTES,
            Refusal::TooLarge(format!("a command holds at most {MAX_MESSAGE_BYTES} bytes"))
        );
        let line = text.trim().strip_prefix('/').unwrap_or_default();
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        ensure!(!name.is_empty(), Refusal::Invalid("a command starts with a slash and its name".into()));
        Ok(Self { name: name.into(), arguments: arguments.trim().into() })
    }

    pub fn is_among(&self, commands: &[SlashCommand]) -> bool {
        commands.iter().any(|command| command.name.split(' ').next() == Some(&self.name))
    }

    pub fn line(&self) -> String {
        format!("/{} {}", self.name, self.arguments).trim_end().into()
    }
}
