//! The agents that `live` knows. Each is one module behind [`Agent`], and one entry in the list below.

pub mod acp;
mod agent;
mod allowlist;
mod antigravity;
mod claude;
mod codex;
mod command_files;
mod command_line;
pub mod continuation;
pub mod conversations;
mod copilot;
mod cursor;
pub mod drop_in;
mod gate_hook;
mod gemini;
mod goose;
mod hook_wiring;
mod mode_key;
pub mod models;
mod ollama;
mod opencode;
mod own_dialog;
mod own_files;
mod pi;
pub mod plain;
mod plugin;
mod probe;
mod qwen;
mod rehearsal;
pub mod startable;
mod step_gate;
mod transcriber;
mod version;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use agent::{Agent, Profile};
pub use allowlist::Allowlist;
pub use command_line::{Grammar, Parser};
pub use gate_hook::{GateHook, Reply};
use hook_wiring::{AFTER_BRIEFING, inline_script, leave_briefing_to_hook};
pub use live_session::capabilities::{Capabilities, Support};
pub use live_session::headless;
use live_session::interrupt;
pub use live_session::launch::{Launch, Purpose};
pub use plugin::{is_drop_in, remove_drop_in};
pub use probe::{PROBE_COMMAND, Probe};
pub use rehearsal::{Rehearsal, ShellTool, Stage};
pub use transcriber::{Shown, Transcriber, Verbatim};
pub use version::Version;

use live_model::call::Call;
use live_os::lines;
use live_session::gate::Facts;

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
        opencode::OpenCode,
        pi::Pi,
        qwen::Qwen,
        copilot::Copilot,
    ],
    without_hooks: [
        ollama::Ollama,
        goose::Goose,
        cursor::Cursor,
        plain::Plain,
    ],
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| agent.profile().name == name || agent.profile().commands.contains(&name))
}

/// The call that the gate would be asked about, with what the agent's module knows of it.
pub fn describe(agent: &str, tool: &str, input: &serde_json::Value, cwd: &Path) -> Result<(Call, Facts)> {
    let found = named(agent).or_else(|| (agent == "acp").then_some(&plain::Plain));
    let found = found.with_context(|| format!("{agent} is not an agent that live knows; see `live agents`"))?;
    Ok(found.describe(tool, input, cwd).unwrap_or_else(|| acp::describe(tool, input, cwd)))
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
    agent.settings_files(cwd).into_iter().filter_map(read).filter(|(_, text)| has_drop_ins(agent, text)).collect()
}

/// Whether the text of a settings file calls our hooks for this agent.
pub fn has_drop_ins(agent: &dyn Agent, text: &str) -> bool {
    let unquoted = text.replace(['\\', '"', '\''], "");
    // The executable's name alone could be in an allowlist.
    ["live-gate", "live-hook"].iter().any(|name| unquoted.contains(&format!("{name} {}", agent.profile().name)))
}

/// The agent for a command. One that `live` does not know is recorded as a plain terminal.
pub fn for_command(command: &Path) -> &'static dyn Agent {
    let name = command.file_name().unwrap_or_default().to_string_lossy();
    ALL.iter().copied().find(|agent| agent.profile().commands.contains(&name.as_ref())).unwrap_or(&plain::Plain)
}

/// How `live-pty` turns the lines of a run into events. Not a method of [`Agent`], because its vtable
/// would link every agent's code into `live-pty`.
pub fn transcriber(agent: &str, args: &[String]) -> Box<dyn Transcriber> {
    match agent {
        ollama::NAME => ollama::transcriber(args),
        _ => Box::new(Verbatim),
    }
}

/// Each agent's name in the log, with the label that the page shows for it.
pub fn labels() -> Vec<(&'static str, &'static str)> {
    let known = ALL.iter().map(|agent| agent.profile()).filter(|profile| !profile.commands.is_empty());
    known.map(|profile| (profile.name, profile.label)).collect()
}
