//! What all hubs of one database share: their address and their key for push services.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use live_push::vapid::Key;

use crate::db::{Sql, Tx};

/// The origin of `serve --url`.
pub const URL: &str = "url";
/// The origin on which a hub last listened.
pub const LISTENING: &str = "listening";

pub fn get(sql: &Sql, name: &str) -> Result<Option<String>> {
    sql.one("SELECT value FROM settings WHERE name = $1", &[&name])
}

pub fn set(tx: &Tx, name: &str, value: &str) -> Result<()> {
    tx.run("INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", &[&name, &value])
}

/// It is generated on first use.
pub fn push_key(tx: &Tx) -> Result<Key> {
    let new = BASE64_STANDARD.encode(Key::generate());
    tx.run("INSERT INTO settings VALUES ('push_key', $1) ON CONFLICT DO NOTHING", &[&new])?;
    Key::from_bytes(&BASE64_STANDARD.decode(get(tx, "push_key")?.context("the push key is missing")?)?)
}
