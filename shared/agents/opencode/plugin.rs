//! Loading `plugins/opencode/gate.js` for one run.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::settings;
use crate::Launch;
use live_model::json::items_of;
use live_os::{env, home, lines, process};

/// The notification that the plugin sends once it is loaded.
pub const LOADED: &str = "_live/plugin_loaded";
const SOURCE: &str = include_str!("../../../plugins/opencode/gate.js");
/// Lists the variables that the plugin removes, so that commands do not inherit them.
const START: &str = "LIVE_OPENCODE_START";
/// OpenCode loads no plugin until it has tried to install `@opencode-ai/plugin`, which ours does not need.
/// Offline, npm's retries would take over a minute.
const IMPATIENT_NPM: [(&str, &str); 2] = [("npm_config_fetch_retries", "0"), ("npm_config_fetch_timeout", "3000")];

pub fn load(launch: &mut Launch) -> Result<()> {
    let path = launch.dir.join("live-gate.js");
    home::replace_file(&path, SOURCE.as_bytes())?;
    let settings: Value = serde_json::from_str(&settings::current(launch))?;
    // Last, so that it sees the arguments as other plugins leave them.
    let plugins: Value = items_of(&settings["plugin"]).iter().cloned().chain([path.to_string_lossy().into()]).collect();
    settings::configure(launch, &["plugin"], &plugins.to_string())?;
    let mut added = vec![START];
    for (name, value) in IMPATIENT_NPM {
        if launch.var(name).or_else(|| launch.var(&name.to_uppercase())).is_none() {
            launch.set_env(name, value);
            added.push(name);
        }
    }
    launch.set_env(START, added.join(" "));
    remove_dead_locks(launch)
}

/// An OpenCode that exits during that install leaves a lock, for which the next one would wait a minute.
fn remove_dead_locks(launch: &Launch) -> Result<()> {
    let state = launch.var("XDG_STATE_HOME").map_or(env::user_home()?.join(".local/state"), PathBuf::from);
    for lock in std::fs::read_dir(state.join("opencode/locks")).into_iter().flatten().flatten() {
        let owner = lines::read_file(lock.path().join("meta.json")).ok();
        let Some(owner) = owner.and_then(|text| serde_json::from_str::<Owner>(&text).ok()) else { continue };
        if is_this_host(&owner.hostname) && process::describe(owner.pid).is_none() {
            let _ = std::fs::remove_dir_all(lock.path());
        }
    }
    Ok(())
}

/// A home folder can be shared between machines.
fn is_this_host(name: &str) -> bool {
    let mut own = [0u8; 256];
    // SAFETY: the length is the buffer's.
    unsafe { libc::gethostname(own.as_mut_ptr().cast(), own.len()) };
    own.split(|byte| *byte == 0).next() == Some(name.as_bytes())
}

#[derive(Deserialize)]
struct Owner {
    pid: i32,
    hostname: String,
}
