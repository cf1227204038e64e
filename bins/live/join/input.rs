//! What the main loop reacts to, in the order in which it happened.

use std::time::Instant;

use super::source::Update;

pub enum Input {
    Update(Box<Update>),
    Offline(String),
    Failed(anyhow::Error),
    /// A line, and when its first key was pressed.
    Line(String, Instant),
    Leave,
}
