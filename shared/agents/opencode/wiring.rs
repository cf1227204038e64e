//! Having OpenCode load `plugins/opencode` for one run.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::args::GRAMMAR;
use super::own_settings;
use super::settings::{self, CONFIG};
use crate::Launch;
use crate::plugin::Source;
use live_model::json::items_of;
use live_os::{env, home, lines, paths, process};
use live_store::Gating;

pub const SOURCE: Source = Source {
    agent: "opencode",
    modules: &[
        include_str!("../../../plugins/opencode/sessions.js"),
        include_str!("../../../plugins/opencode/calls.js"),
        include_str!("../../../plugins/opencode/prompts.js"),
        include_str!("../../../plugins/opencode/turns.js"),
        include_str!("../../../plugins/opencode/steering.js"),
        include_str!("../../../plugins/opencode/server.js"),
    ],
};
const TERMINAL_PLUGIN: &str = include_str!("../../../plugins/opencode/terminal.js");
/// Names one more file of settings for the terminal.
pub const TERMINAL_CONFIG: &str = "OPENCODE_TUI_CONFIG";
/// Matches every permission, in a spelling that no one else would write. So it comes last, where it wins.
const BACKSTOP: &str = "* *";
/// An agent's own rules outrank the general ones.
const BUILT_IN_AGENTS: [&str; 4] = ["build", "plan", "general", "explore"];
/// OpenCode loads no plugin until it has tried to install `@opencode-ai/plugin`, which ours does not need.
/// Offline, npm's retries would take over a minute.
const IMPATIENT_NPM: [(&str, &str); 2] = [("npm_config_fetch_retries", "0"), ("npm_config_fetch_timeout", "3000")];

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// With the terminal's plugin too.
    FullScreen,
    Plain,
    Headless,
}

pub fn load(launch: &mut Launch, mode: Mode) -> Result<()> {
    // The user's own values, which `launch` may have changed already for an endpoint.
    let mut environment = Map::from_iter([(CONFIG.into(), env::text(CONFIG).unwrap_or_default().into())]);
    let mut set = |launch: &mut Launch, name: &str, value: &str| {
        launch.set_env(name, value);
        environment.insert(name.into(), "".into());
    };
    for (name, value) in IMPATIENT_NPM {
        if launch.var(name).or_else(|| launch.var(&name.to_uppercase())).is_none() {
            set(launch, name, value);
        }
    }
    if mode == Mode::FullScreen {
        let (plugin, config) = (launch.dir.join("live-terminal.js"), launch.dir.join("tui.json"));
        home::replace_file(&plugin, TERMINAL_PLUGIN.as_bytes())?;
        home::replace_file(&config, json!({"plugin": [plugin.to_string_lossy()]}).to_string().as_bytes())?;
        set(launch, TERMINAL_CONFIG, &config.to_string_lossy());
    }
    if launch.gating == Gating::Every || launch.needs_pattern_gate() || (mode == Mode::Headless && launch.plan) {
        add_backstop(launch)?;
    }
    let path = SOURCE.install(launch, mode == Mode::Headless, environment)?;
    let settings: Value = serde_json::from_str(&settings::current(launch))?;
    // Last, so that it sees the arguments as other plugins leave them.
    let plugins: Value = items_of(&settings["plugin"]).iter().cloned().chain([path.to_string_lossy().into()]).collect();
    settings::configure(launch, &["plugin"], &plugins.to_string())?;
    remove_dead_locks(launch)
}

/// OpenCode runs on without a plugin that fails to load. So every tool is denied, until the plugin lifts that.
fn add_backstop(launch: &mut Launch) -> Result<()> {
    settings::add_permission(launch, &["permission"], BACKSTOP, "deny")?;
    // The operand of a terminal is its folder.
    let line = GRAMMAR.parse(&launch.words());
    let mut named = line.value("dir").into_iter().chain(line.leading_operands()).map(|folder| launch.cwd.join(folder));
    let folder = named.find(|folder| folder.is_dir()).unwrap_or_else(|| launch.cwd.clone());
    let given = serde_json::from_str(&settings::current(launch))?;
    let mut agents = own_settings::agents(&paths::resolve(&folder, "."), given, |name| launch.var(name))?;
    agents.extend(BUILT_IN_AGENTS.map(|name| ["agent".into(), name.into()]));
    // OpenCode puts a file's text or a variable's value in place of `{file:…}` and `{env:…}`.
    agents.retain(|[_, name]| !name.contains('{'));
    agents
        .iter()
        .try_for_each(|[key, name]| settings::add_permission(launch, &[key, name, "permission"], BACKSTOP, "deny"))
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
