//! Accounts: named homes for an agent, so that several sign-ins run side by side.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::home::Home;

const MAX_NAME_BYTES: usize = 64;

/// An account's folder: the one that `config.json` names, or else one in the state folder.
pub fn folder(home: &Home, config: &Config, agent: &str, name: &str) -> Result<PathBuf> {
    ensure!(
        is_name(name),
        "{name:?} is not an account name: use up to {MAX_NAME_BYTES} letters, digits, dots, dashes and underscores"
    );
    Ok(match config.accounts.get(agent).and_then(|named| named.get(name)) {
        Some(path) => home.join(&*shellexpand::tilde(path)),
        None => home.join("accounts").join(agent).join(name),
    })
}

pub fn names(home: &Home, config: &Config, agent: &str) -> BTreeSet<String> {
    let made = std::fs::read_dir(home.join("accounts").join(agent)).into_iter().flatten().flatten();
    let named = config.accounts.get(agent).into_iter().flat_map(|named| named.keys().cloned());
    made.filter_map(|entry| entry.file_name().into_string().ok()).chain(named).filter(|name| is_name(name)).collect()
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
