//! A running session: its keeper, the gate that waits for answers, and headless runs.

pub mod capabilities;
pub mod file_names;
pub mod gate;
pub mod headless;
pub mod interrupt;
pub mod keeper;
pub mod launch;
pub mod server;
pub mod worktree;
