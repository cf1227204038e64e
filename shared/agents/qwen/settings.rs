//! Adding to Qwen's settings for one run, through copies of the machine's two settings files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::Launch;
use live_os::{home, lines};

/// Names the settings file of the lowest rank. Lists of rules are joined across all ranks.
const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
/// Names the settings file that outranks the user's and the project's.
const SYSTEM: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const USUAL_SYSTEM: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/QwenCode/settings.json"
} else {
    "/etc/qwen-code/settings.json"
};

/// Adds to the lists under `permissions`.
pub fn add_rules(launch: &mut Launch, ask: &[&str], deny: &[&str]) -> Result<()> {
    let original = defaults_path(launch);
    use_copy(launch, DEFAULTS, &original, |settings| {
        for (list, added) in [("ask", ask), ("deny", deny)] {
            let rules = field(settings, &["permissions", list])?;
            let before: Option<Vec<Value>> = serde_json::from_value(rules.take())?;
            *rules = before.into_iter().flatten().chain(added.iter().map(|rule| json!(rule))).collect();
        }
        Ok(())
    })
}

/// Sets values, each at a dotted path, that the user's and the project's settings cannot change.
pub fn enforce(launch: &mut Launch, values: &[(&str, Value)]) -> Result<()> {
    // Qwen would look for the defaults beside the copy.
    launch.set_env(DEFAULTS, defaults_path(launch));
    let original = system_path(launch);
    use_copy(launch, SYSTEM, &original, |settings| {
        for (path, value) in values {
            *field(settings, &Vec::from_iter(path.split('.')))? = value.clone();
        }
        Ok(())
    })
}

fn system_path(launch: &Launch) -> PathBuf {
    launch.var(SYSTEM).unwrap_or(USUAL_SYSTEM.into()).into()
}

fn defaults_path(launch: &Launch) -> PathBuf {
    launch.var(DEFAULTS).map_or_else(|| system_path(launch).with_file_name("system-defaults.json"), PathBuf::from)
}

fn field<'a>(settings: &'a mut Value, path: &[&str]) -> Result<&'a mut Value> {
    path.iter().try_fold(settings, |parent, name| {
        ensure!(parent.is_object() || parent.is_null(), "what should hold {name} is not an object");
        Ok(&mut parent[name])
    })
}

fn use_copy(
    launch: &mut Launch,
    variable: &str,
    original: &Path,
    edit: impl Fn(&mut Value) -> Result<()>,
) -> Result<()> {
    let edited = || -> Result<Value> {
        let mut settings: Value = match lines::read_file(original) {
            Err(error) if error.kind() == ErrorKind::NotFound => json!({}),
            text => jsonc_parser::parse_to_serde_value(&text?, &Default::default())?,
        };
        edit(&mut settings).map(|()| settings)
    };
    let settings = edited().with_context(|| format!("cannot read {}", original.display()))?;
    let copy = launch.dir.join(variable.to_lowercase()).with_extension("json");
    home::replace_file(&copy, settings.to_string().as_bytes())?;
    launch.set_env(variable, copy);
    Ok(())
}
