//! This machine: home, settings, accounts, paths, locks, doorbells and processes.

pub mod accounts;
pub mod announcement;
pub mod channels;
pub mod checkpoint;
pub mod config;
pub mod doorbell;
pub mod endpoints;
pub mod entry;
pub mod env;
pub mod home;
pub mod lines;
pub mod lock;
pub mod memory;
pub mod part;
pub mod paths;
pub mod preview;
pub mod process;
pub mod program;
pub mod signals;
pub mod suspend;
pub mod sync;
pub mod watchdog;
