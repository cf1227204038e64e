//! OpenCode's settings for one run, which are passed in a variable.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::value::RawValue;

use crate::Launch;

/// Settings in this variable outrank the user's and the project's.
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

pub fn current(launch: &Launch) -> String {
    launch.var(CONFIG).map_or_else(|| "{}".into(), |text| text.to_string_lossy().into_owned())
}

/// Adds a setting, given as JSON text, to those in the variable.
pub fn configure(launch: &mut Launch, path: &[&str], value: &str) -> Result<()> {
    launch.set_env(CONFIG, with(&current(launch), path, value).with_context(|| format!("cannot add to {CONFIG}"))?);
    Ok(())
}

/// Sets `value` at `path`. Other values keep their text, since the order of permissions matters.
fn with(object: &str, path: &[&str], value: &str) -> Result<String> {
    let [name, rest @ ..] = path else { return Ok(value.into()) };
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(object)?;
    let inner = with(fields.get(*name).map_or("{}", |raw| raw.get()), rest, value)?;
    fields.insert((*name).into(), RawValue::from_string(inner)?);
    Ok(serde_json::to_string(&fields)?)
}
