//! Checkpoints of a project's files, the diffs between them, and undo.
//!
//! A private git repository for each project holds the contents. A session's journal lists its steps: each stretch in
//! which the agent worked, and each undo, with the files that it changed. What happens between steps is the person's.

mod change;
mod diff;
mod file;
mod free;
mod git;
mod history;
mod journal;
mod json_file;
mod merge;
mod overlap;
mod record;
mod repository;
mod snapshot;
mod span;
mod undo;

pub use diff::Comparison;
pub use file::read_project_file;
pub use free::free_deleted;
pub use history::{History, turns};
pub use record::Recorder;
pub use undo::{preview_undo, undo};
