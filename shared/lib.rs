//! What two or more of `live`'s executables need, in layers: each uses only itself and those above it.

// Plain data and helpers.
pub mod call;
pub mod clock;
pub mod event;
pub mod keys;
pub mod mask;
pub mod paths;
pub mod secret;
pub mod sync;
pub mod text;

// The machine: settings, paths, processes, locks and sockets.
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
pub mod terminal;
pub mod typing;

// The log, and the policy that works on it.
pub mod gate;
pub mod rule;
pub mod start;
pub mod store;

// A running session.
pub mod agents;
pub mod keeper;
pub mod models;
