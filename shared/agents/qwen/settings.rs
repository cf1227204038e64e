//! Reading Qwen's settings, and adding to them for one run through copies of the machine's two settings files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::args::Args;
use crate::Launch;
use crate::drop_in::Settings;
use live_os::{env, home, lines};

/// Moves Qwen's folder.
pub const HOME: &str = "QWEN_HOME";
/// An `ask` rule outranks the user's `allow` rules, and yields to their `deny` rules.
pub const ASK: &[&str] = &[
    "Bash",
    "Edit",
    "Write",
    "NotebookEdit",
    "Monitor",
    "WebFetch",
    "mcp__*",
    "artifact",
    "cron_create",
    "enter_worktree",
    "exit_worktree",
    "image_gen",
    "loop_wakeup",
    "save_memory",
    "send_message",
];
/// Names the file that [`DEFAULTS`] is our copy of. A `live qwen` inside another must not copy that one's hooks.
const ORIGINAL_DEFAULTS: &str = "LIVE_QWEN_DEFAULTS";

/// Names the settings file of the lowest rank. Lists of rules are joined across all ranks.
const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
/// Names the settings file that outranks the user's and the project's.
const SYSTEM: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const USUAL_SYSTEM: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/QwenCode/settings.json"
} else {
    "/etc/qwen-code/settings.json"
};

/// Qwen's own folder. `account` overrides the value of [`HOME`].
pub fn user_dir(account: Option<&Path>) -> Result<PathBuf> {
    let moved = account.map(PathBuf::from).or(env::text(HOME).map(Into::into));
    moved.map_or_else(|| env::user_home().map(|home| home.join(".qwen")), Ok)
}

pub fn user_dir_of(launch: &Launch) -> Result<PathBuf> {
    user_dir(launch.var(HOME).as_deref().map(Path::new))
}

/// Why Qwen would run no hooks of ours, if so.
pub fn hook_obstacle(launch: &Launch, args: &Args) -> Result<Option<String>> {
    let is_on = |value: Option<&str>| value.is_none_or(|value| !["false", "0"].contains(&value));
    let switches = [
        ("bare", "QWEN_CODE_SIMPLE", "bare mode"),
        ("safemode", "QWEN_CODE_SAFE_MODE", "safe mode"),
        ("sandbox", "QWEN_SANDBOX", "its sandbox"),
    ];
    for (flag, variable, what) in switches {
        let is_set = launch.var(variable).is_some_and(|value| is_on(value.to_str()));
        if is_set || args.flag(flag).is_some_and(|flag| is_on(flag.value.as_deref())) {
            return Ok(Some(format!("qwen runs no hooks of live's in {what}")));
        }
    }
    // From the highest rank down. Qwen itself reports a file that cannot be read.
    let (project, user) = (launch.cwd.join(".qwen/settings.json"), user_dir_of(launch)?.join("settings.json"));
    let files =
        [system_path(launch), project, user, defaults_path(launch)].map(|path| (read(&path).unwrap_or_default(), path));
    Ok(["/disableAllHooks", "/tools/sandbox"].into_iter().find_map(|pointer| {
        let (value, path) = files.iter().find_map(|(settings, path)| Some((settings.pointer(pointer)?, path)))?;
        (*value != false && !value.is_null())
            .then(|| format!("{} sets {}", path.display(), pointer[1..].replace('/', ".")))
    }))
}

/// Adds to the settings of the lowest rank. Hooks, like rules, are joined across all ranks.
pub fn add(launch: &mut Launch, ours: &Value) -> Result<()> {
    let original = defaults_path(launch);
    launch.set_env(ORIGINAL_DEFAULTS, &original);
    use_copy(launch, DEFAULTS, &original, |settings| {
        let mut merged = Settings::new(Path::new("settings.json"), &settings.to_string())?;
        merged.merge(ours)?;
        *settings = merged.value().clone();
        Ok(())
    })
}

/// The `PreToolUse` command of a run, as Qwen would read it.
pub fn wired_gate(launch: &Launch) -> Result<String> {
    let settings = read(Path::new(&launch.var(DEFAULTS).context("the run has no settings of live's")?))?;
    let ours = settings["hooks"]["PreToolUse"].as_array().and_then(|groups| groups.last());
    ours.and_then(|group| group["hooks"][0]["command"].as_str()).map(Into::into).context("its settings have no gate")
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
    let is_our_copy = |path: &std::ffi::OsString| Path::new(path).ends_with(copy_name(DEFAULTS));
    let named = launch
        .var(DEFAULTS)
        .and_then(|path| if is_our_copy(&path) { launch.var(ORIGINAL_DEFAULTS) } else { Some(path) });
    named.map_or_else(|| system_path(launch).with_file_name("system-defaults.json"), PathBuf::from)
}

fn field<'a>(settings: &'a mut Value, path: &[&str]) -> Result<&'a mut Value> {
    path.iter().try_fold(settings, |parent, name| {
        ensure!(parent.is_object() || parent.is_null(), "what should hold {name} is not an object");
        Ok(&mut parent[name])
    })
}

pub fn read(path: &Path) -> Result<Value> {
    match lines::read_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(json!({})),
        text => Ok(jsonc_parser::parse_to_serde_value(&text?, &Default::default())?),
    }
}

fn copy_name(variable: &str) -> String {
    format!("{}.json", variable.to_lowercase())
}

fn use_copy(
    launch: &mut Launch,
    variable: &str,
    original: &Path,
    edit: impl Fn(&mut Value) -> Result<()>,
) -> Result<()> {
    let edited = || -> Result<Value> {
        let mut settings = read(original)?;
        edit(&mut settings).map(|()| settings)
    };
    let settings = edited().with_context(|| format!("cannot read {}", original.display()))?;
    let copy = launch.dir.join(copy_name(variable));
    home::replace_file(&copy, settings.to_string().as_bytes())?;
    launch.set_env(variable, copy);
    Ok(())
}
