//! Tests that drive the real executables, a module for each topic.

mod support;

mod alerts;
mod answers;
mod antigravity;
mod changes;
mod claude;
mod codex;
mod conformance;
mod daily;
mod deleting;
mod emit;
mod export;
mod faults;
mod fuzz;
mod gate;
mod gemini;
mod headless;
mod help;
mod install;
mod join;
mod limits;
mod masking;
mod popup;
mod recipes;
mod search;
mod server;
mod settings_files;
mod setup;
mod spool;
mod stored_formats;
mod summary;
mod terminal;
mod transcripts;
mod tripwire;
mod viewing;
