//! Installing drop-in hooks in an agent's own settings, and removing them.

mod document;
mod json;
mod settings;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

pub(crate) use self::toml::PASTE_NOTE;
pub(crate) use document::child;
use live_store::Gating;
pub(crate) use settings::is_our_hook;
pub use settings::{Change, Settings};

/// An agent that can be recorded and gated from its own settings.
pub trait DropIn: Sync {
    /// The user's file that gets the hooks. `account` is as for [`crate::Agent::import`].
    fn file(&self, account: Option<&Path>) -> Result<PathBuf>;

    /// What to merge into `file`, which holds `present` and none of our hooks.
    fn additions(&self, gating: Gating, file: &Path, present: &Value) -> Result<Value>;

    /// The settings that came with hooks that the user pasted by hand.
    fn pasted(&self, _present: &Value) -> Vec<Change> {
        Vec::new()
    }

    /// Updates whatever refers to hooks by their places, just before ours are removed.
    fn before_removal(&self, _file: &Path, _settings: &mut Settings) -> Result<()> {
        Ok(())
    }

    /// Fails if the agent would not run hooks from these settings.
    fn check(&self, _settings: &Settings) -> Result<()> {
        Ok(())
    }

    /// Why the agent ignores a whole file of this text, which it did before our hooks were added too.
    fn ignores(&self, _text: &str) -> Option<String> {
        None
    }
}

/// Takes out our hooks and what came with them. `recorded` is what [`add`] returned, unless they were pasted.
pub fn remove(agent: &dyn DropIn, file: &Path, settings: &mut Settings, recorded: Option<&[Change]>) -> Result<()> {
    match recorded {
        Some(changes) => settings.undo(changes)?,
        None if settings.hooks().is_empty() => {}
        None => settings.undo(&agent.pasted(settings.value()))?,
    }
    agent.before_removal(file, settings)?;
    settings.remove_hooks()
}

/// Adds our hooks to settings that have none, and returns what else it changed.
pub fn add(agent: &dyn DropIn, file: &Path, settings: &mut Settings, gating: Gating) -> Result<Vec<Change>> {
    let changes = settings.merge(&agent.additions(gating, file, settings.value())?)?;
    agent.check(settings).map(|()| changes)
}
