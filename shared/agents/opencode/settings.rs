//! OpenCode's settings for one run, which are passed in a variable.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::value::RawValue;

use crate::Launch;

/// Settings in this variable outrank the user's and the project's.
pub const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

pub fn current(launch: &Launch) -> String {
    launch.var(CONFIG).map_or_else(|| "{}".into(), |text| text.to_string_lossy().into_owned())
}

/// Adds a setting, given as JSON text, to those in the variable.
pub fn configure(launch: &mut Launch, path: &[&str], value: &str) -> Result<()> {
    edit(launch, path, &|_| value.into())
}

/// Adds a rule after those at `path`, which may be one action for everything.
pub fn add_permission(launch: &mut Launch, path: &[&str], name: &str, action: &str) -> Result<()> {
    edit(launch, path, &|rules| {
        let earlier = match rules.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).map(str::trim) {
            Some("") => String::new(),
            Some(rules) => format!("{rules},"),
            None => format!(r#""*":{rules},"#),
        };
        format!(r#"{{{earlier}"{name}":"{action}"}}"#)
    })
}

fn edit(launch: &mut Launch, path: &[&str], change: &dyn Fn(&str) -> String) -> Result<()> {
    launch.set_env(CONFIG, with(&current(launch), path, change).with_context(|| format!("cannot add to {CONFIG}"))?);
    Ok(())
}

/// Changes the value at `path`. Other values keep their text, since the order of permissions matters.
fn with(object: &str, path: &[&str], change: &dyn Fn(&str) -> String) -> Result<String> {
    let [name, rest @ ..] = path else { return Ok(change(object)) };
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(object)?;
    let inner = with(fields.get(*name).map_or("{}", |raw| raw.get()), rest, change)?;
    fields.insert((*name).into(), RawValue::from_string(inner)?);
    Ok(serde_json::to_string(&fields)?)
}
