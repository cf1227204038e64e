//! Turns each agent's hook payloads and transcripts into events.
//!
//! `live-hook` links this crate and nothing above it, so launching, gating and steering belong in `live-agents`.

pub mod antigravity;
pub mod claude;
pub mod codex;
pub mod copilot;
pub mod follower;
pub mod gemini;
mod hook;
pub mod hook_run;
pub mod open_calls;
pub mod plugin;
pub mod qwen;
pub mod saved;
mod session_log;
pub mod steps;
pub mod worktree;

use std::path::PathBuf;

use anyhow::{Context, Result};

pub use hook::{BRIEFING_FILE, Hook, Moment, Recording};
pub use session_log::SessionLog;

macro_rules! agents_with_hooks {
    ($($agent:expr),* $(,)?) => {
        const ALL: &[&dyn Capture] = &[$(&$agent),*];

        /// It goes through no `dyn Capture`, which would link every agent's recording into `live-gate`.
        fn identify(name: &str) -> Option<Identity> {
            $(if $agent.names().contains(&name) {
                let (pid, runs_foreign_hook) = (|| $agent.agent_pid(), || $agent.runs_foreign_hook());
                return Some(Identity { name: $agent.names()[0], pid, runs_foreign_hook });
            })*
            None
        }
    };
}

agents_with_hooks![
    claude::Claude,
    gemini::Gemini,
    antigravity::Antigravity,
    codex::Codex,
    qwen::Qwen,
    copilot::Copilot,
    plugin::Plugin(&["opencode"]),
    plugin::Plugin(&["pi"]),
];

/// The parts of a [`Capture`] that finding a hook's session needs.
struct Identity {
    name: &'static str,
    pid: fn() -> Option<i32>,
    runs_foreign_hook: fn() -> bool,
}

/// How one agent's hooks are recorded.
pub trait Capture: Sync {
    /// The names that `live-hook AGENT` accepts. The first is the one that sessions store.
    fn names(&self) -> &'static [&'static str];

    /// Turns a payload into changes. An unknown event is skipped.
    fn record(&self, hook: &Hook) -> Result<Recording>;

    /// Whether the payload comes at a moment that needs a checkpoint.
    fn moment(&self, hook: &Hook) -> Option<Moment>;

    /// The reply to a turn's last hook that shows `text` to the person, and not to the model.
    fn warning(&self, text: &str) -> Option<String> {
        Some(serde_json::json!({ "systemMessage": text }).to_string())
    }

    /// The agent's process, if it tells its hooks. Otherwise the nearest ancestor that is not a shell is used.
    fn agent_pid(&self) -> Option<i32> {
        None
    }

    /// Whether this process was started by this agent, from the drop-in hooks of another.
    fn runs_foreign_hook(&self) -> bool {
        false
    }
}

fn has_no_hooks(name: &str) -> String {
    format!("{name} is not an agent with hooks; see `live agents`")
}

pub fn named(name: &str) -> Result<&'static dyn Capture> {
    let found = ALL.iter().copied().find(|agent| agent.names().contains(&name));
    found.with_context(|| has_no_hooks(name))
}

/// A conversation begun in the plain agent.
pub struct Imported {
    pub cwd: PathBuf,
    /// Its turns so far, and the notes that the agent's module needs to carry on after them.
    pub changes: Vec<live_store::Change>,
}
