//! The command line in daily use.

mod asking;
mod completions;
mod looking;
mod mistakes;
mod waiting;
mod which;
