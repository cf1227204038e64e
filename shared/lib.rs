//! What two or more of `live`'s executables need.

// Plain data and helpers.
pub mod call;
pub mod clock;
pub mod event;
pub mod json;
pub mod keys;
pub mod paths;
pub mod rule;
pub mod secret;
pub mod sync;
pub mod text;

// The machine: settings, paths, processes, locks and sockets. None of these opens the log.
pub mod accounts;
pub mod config;
pub mod doorbell;
pub mod endpoints;
pub mod env;
pub mod home;
pub mod http;
pub mod lines;
pub mod lock;
pub mod popup;
pub mod process;
pub mod program;
pub mod server;
pub mod signals;
pub mod suspend;
pub mod terminal;
pub mod tmux;
pub mod typing;

// The log, and the policy that works on it.
pub mod gate;
pub mod mask;
pub mod start;
pub mod store;

// A running session.
pub mod agents;
pub mod keeper;
pub mod models;
pub mod startable;
