//! JSON files that are replaced in one step.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use live_os::home;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = || match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(None),
        bytes => Ok(Some(serde_json::from_slice(&bytes?)?)),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    home::replace_file(path, &serde_json::to_vec(value)?)
}
