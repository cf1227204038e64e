//! The handlers, by topic. `routes.rs` says who may call each.

pub mod access;
pub mod changes;
pub mod events;
pub mod keyboard;
pub mod machine;
pub mod requests;
pub mod sessions;
pub mod steering;
pub mod timeouts;
pub mod trust;
