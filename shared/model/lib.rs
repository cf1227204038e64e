//! Data with no I/O: events, calls, rules and text.

pub mod access;
mod action;
pub mod call;
pub mod changes;
pub mod clock;
pub mod credentials;
pub mod decision;
pub mod event;
pub mod history;
pub mod json;
pub mod mask;
pub mod message;
pub mod need;
pub mod order;
pub mod pattern;
pub mod person;
pub mod proof;
pub mod refusal;
pub mod rule;
pub mod search;
pub mod secret;
pub mod session;
pub mod summary;
pub mod text;
pub mod trust;
pub mod update;
