//! What a service manager's module implements.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_model::text;
use live_os::{process, program};

use super::definition::Definition;

const TIMEOUT: Duration = Duration::from_secs(60);

pub trait Manager {
    fn file(&self) -> Result<PathBuf>;
    fn render(&self, definition: &Definition) -> String;
    /// `text` as a comment line of the file.
    fn comment(&self, text: &str) -> String;
    /// Starts or restarts the service, and makes it start at each login.
    fn start(&self, file: &Path) -> Result<()>;
    /// Stops the service, and keeps it from starting again.
    fn stop(&self, file: &Path) -> Result<()>;
    /// Called once the file is gone.
    fn forget(&self) {}
    /// What else the user should know after installing.
    fn advice(&self) -> &'static str;
}

/// Runs a manager's command, and fails with what it printed.
pub fn run(words: &[&str]) -> Result<()> {
    let shown = words.join(" ");
    let found = program::find(words[0].as_ref()).ok().with_context(|| format!("{} is not installed", words[0]))?;
    let output = process::output_with_timeout(Command::new(found).args(&words[1..]), b"", TIMEOUT)
        .with_context(|| format!("cannot run `{shown}`"))?;
    let complaint = text::one_line(&String::from_utf8_lossy(&output.stderr), 300);
    ensure!(output.status.success(), "`{shown}` failed: {complaint}");
    Ok(())
}
