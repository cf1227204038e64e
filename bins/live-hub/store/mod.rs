//! All of the hub's SQL, written once for SQLite and PostgreSQL.

pub mod access;
pub mod audit;
pub mod calls;
pub mod erase;
pub mod grants;
pub mod machines;
pub mod members;
pub mod mirror;
pub mod sessions;
pub mod settings;
pub mod watchers;

use anyhow::{Result, ensure};
use live_model::access::Role;
use live_model::refusal::Refusal;

/// Add a step for each change. Never edit one that has been released.
pub const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

fn role_of(number: i64) -> Role {
    match number {
        2 => Role::Owner,
        1 => Role::Commenter,
        _ => Role::Viewer,
    }
}

/// The one `noun` that was found for an id's prefix.
fn only<T>(mut found: Vec<T>, noun: &str, prefix: &str) -> Result<T> {
    ensure!(found.len() < 2, Refusal::Invalid(format!("{prefix} matches more than one {noun}; give more of the id")));
    Ok(found
        .pop()
        .filter(|_| !prefix.is_empty())
        .ok_or_else(|| Refusal::Unknown(format!("no {noun} matches {prefix}")))?)
}
