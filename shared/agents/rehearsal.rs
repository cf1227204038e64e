//! What `live doctor --prove` needs to run the real agent with no account.

use std::path::Path;

use serde_json::Value;

/// A throw-away machine, with a scripted model on loopback.
pub struct Stage<'a> {
    pub home: &'a Path,
    pub project: &'a Path,
    /// The model's address, with no path. It speaks every [`live_os::endpoints::Api`], under any path prefix.
    pub url: &'a str,
}

impl Stage<'_> {
    /// For asking whether an agent has a rehearsal at all.
    pub fn nowhere() -> Self {
        Self { home: Path::new(""), project: Path::new(""), url: "" }
    }
}

/// A tool's name, and its input for a shell command. An input that is a string goes to a free-form tool.
pub type ShellTool = (&'static str, fn(&str) -> Value);

/// Makes the agent start in the stage's project with no dialog, and talk to nothing but the stage's model.
///
/// Its own settings must allow every command. Otherwise its own prompt would hide a gate that fails open.
#[derive(Default)]
pub struct Rehearsal {
    /// Each file's path from the stage's home, and its text.
    pub files: Vec<(&'static str, String)>,
    /// The agent gets these, and of the user's own variables little more than `PATH`.
    pub env: Vec<(&'static str, String)>,
    /// The model calls the first of these that the agent offers.
    pub shell_tools: &'static [ShellTool],
    /// For an agent that is gated only when headless.
    pub headless: bool,
}
