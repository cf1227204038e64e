//! A running session: its keeper, and the gate that waits for answers.

pub mod gate;
pub mod keeper;
pub mod mask;
pub mod server;
