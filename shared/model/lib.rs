//! Data with no I/O: events, calls, rules and text.

pub mod call;
pub mod clock;
pub mod event;
pub mod json;
pub mod rule;
pub mod secret;
pub mod text;
