//! The agents that `live` knows. Each is one module behind [`Agent`], and one entry in the list below.

pub mod acp;
mod antigravity;
mod claude;
mod codex;
mod command_line;
mod cursor;
mod gate_hook;
mod gemini;
mod goose;
mod hook_wiring;
pub mod models;
mod ollama;
mod opencode;
pub mod plain;
mod probe;
mod qwen;
pub mod startable;
mod transcriber;
mod version;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;

pub use gate_hook::{GateHook, Reply};
use hook_wiring::{AFTER_BRIEFING, inline_script, leave_briefing_to_hook};
pub use live_session::capabilities::{Capabilities, Support};
pub use live_session::headless;
use live_session::interrupt;
pub use live_session::launch::{Launch, Purpose};
pub use probe::{PROBE_COMMAND, Probe};
pub use transcriber::{Shown, Transcriber, Verbatim};
pub use version::Version;

use live_capture::Imported;
use live_os::lines;
use live_session::keeper::{Driver, Unsteerable};
use live_store::Gating;

/// Builds two tables from one list. `live-gate` uses only `GATE_HOOKS`, so the linker drops the rest of each agent.
macro_rules! agents {
    (with_hooks: [$($hooked:path,)*], without_hooks: [$($other:path,)*],) => {
        pub const ALL: &[&dyn Agent] = &[$(&$hooked,)* $(&$other,)*];
        const GATE_HOOKS: &[&dyn GateHook] = &[$(&$hooked,)*];
    };
}

agents! {
    with_hooks: [
        claude::Claude,
        gemini::Gemini,
        antigravity::Antigravity,
        codex::Codex,
    ],
    without_hooks: [
        ollama::Ollama,
        opencode::OpenCode,
        qwen::Qwen,
        goose::Goose,
        cursor::Cursor,
        plain::Plain,
    ],
}

pub trait Agent: Sync {
    fn profile(&self) -> &'static Profile;

    /// What these arguments ask the agent to do.
    fn purpose(&self, _args: &[String]) -> Purpose {
        Purpose::Interactive
    }

    /// Prepares a run in the agent's own terminal, by changing `launch`. If the gate cannot be put
    /// in place, it either fails or calls [`Launch::leave_ungated`].
    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>>;

    /// Settings that make the plain agent recorded and gated, for `live hooks AGENT`.
    /// Their commands carry `--drop-in` right after the agent's name.
    fn drop_in_settings(&self, _gating: Gating) -> Result<String> {
        bail!("this agent has no drop-in hooks")
    }

    /// The driver for a session that drop-in hooks started. It has no terminal.
    fn drop_in_driver(&self) -> Box<dyn Driver> {
        Box::new(Unsteerable)
    }

    /// How it runs with no terminal, if it can.
    fn headless(&self) -> Option<&'static dyn headless::Harness> {
        None
    }

    /// The variable that moves its settings, sign-in and conversations to an account's folder.
    fn account_variable(&self) -> Option<&'static str> {
        None
    }

    /// Reads a conversation that was begun without `live`, if the agent has one of this id.
    /// `account` is the value of [`Agent::account_variable`], where that is not the environment's.
    fn import(&self, _conversation: &str, _account: Option<&Path>) -> Result<Option<Imported>> {
        Ok(None)
    }

    /// The gate that [`Agent::wire`] has put in place for `launch`, for `live doctor` to try.
    fn probe(&self, _launch: &Launch) -> Result<Option<Probe>> {
        Ok(None)
    }

    /// The user's own files that can hold drop-in hooks, for a run in `cwd`.
    fn settings_files(&self, _cwd: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Removes what [`Agent::wire`] leaves installed, and names each thing that it removed.
    /// `account` is as for [`Agent::import`].
    fn uninstall(&self, _account: Option<&Path>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// What an agent is called, and what it supports.
#[derive(Debug, Serialize)]
pub struct Profile {
    /// The name in sessions and in `live-hook AGENT`.
    pub name: &'static str,
    pub label: &'static str,
    /// The executables that are this agent. The first is the usual one.
    pub commands: &'static [&'static str],
    /// What it supports in its own terminal. Its harness says the same for headless runs.
    #[serde(flatten)]
    pub terminal: Capabilities,
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| agent.profile().name == name || agent.profile().commands.contains(&name))
}

/// The agent of this name, if it has hooks.
pub fn with_hooks(name: &str) -> Result<&'static dyn Agent> {
    named(live_capture::named(name)?.names()[0]).with_context(|| format!("{name} cannot be launched"))
}

/// How `live-gate` answers the agent that sessions store under this name.
pub fn gate_hook(agent: &str) -> Result<&'static dyn GateHook> {
    GATE_HOOKS.iter().copied().find(|hook| hook.agent() == agent).with_context(|| format!("{agent} has no gate hook"))
}

/// The user's own settings files that call our hooks in a run in `cwd`, each with its text.
pub fn drop_ins(agent: &dyn Agent, cwd: &Path) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| lines::read_file(&path).ok().map(|text| (path, text));
    // The executable's name alone could be in an allowlist.
    let ways = ["live-gate", "live-hook"].map(|name| [name, agent.profile().name].join(" "));
    let calls_us = |text: &str| {
        let unquoted = text.replace(['\\', '"', '\''], "");
        ways.iter().any(|way| unquoted.contains(way))
    };
    agent.settings_files(cwd).into_iter().filter_map(read).filter(|(_, text)| calls_us(text)).collect()
}

/// The agent for a command. One that `live` does not know is recorded as a plain terminal.
pub fn for_command(command: &Path) -> &'static dyn Agent {
    let name = command.file_name().unwrap_or_default().to_string_lossy();
    ALL.iter().copied().find(|agent| agent.profile().commands.contains(&name.as_ref())).unwrap_or(&plain::Plain)
}

/// How `live-pty` turns the lines of a run into events. It is no method of [`Agent`], through which every
/// agent's code would be linked into the two `live-pty` processes of each session.
pub fn transcriber(agent: &str, args: &[String]) -> Box<dyn Transcriber> {
    match agent {
        ollama::NAME => ollama::transcriber(args),
        _ => Box::new(Verbatim),
    }
}
