//! What the main loop reacts to, in the order in which it happened.

use std::time::Instant;

use live_model::rule::Scope;

use super::source::Update;

/// The function keys that allow a call and set the level that it offers. A letter would be the start of a message.
pub const LEVEL_KEYS: [(u8, Scope); 3] = [(2, Scope::Session), (3, Scope::Project), (4, Scope::Everywhere)];

pub enum Input {
    Update(Box<Update>),
    Offline(String),
    Failed(anyhow::Error),
    /// A line, and when its first key was pressed.
    Line(String, Instant),
    /// One of [`LEVEL_KEYS`], and when it was pressed.
    LevelKey(Scope, Instant),
    Leave,
}
