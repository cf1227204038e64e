//! Running commands of a tmux server that is already there.

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use live_model::text;
use live_os::env;

#[derive(Clone)]
pub struct Tmux {
    /// By default, the server that `TMUX` names.
    pub socket: Option<PathBuf>,
}

impl Tmux {
    pub const CURRENT: Self = Self { socket: None };

    /// Returns what the command prints.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        self.run_with_input(args, "")
    }

    /// A format, such as `#{pane_tty}`, as it expands for a pane.
    pub fn expand(&self, pane: &str, format: &str) -> Result<String> {
        Ok(self.run(["display-message", "-p", "-t", pane, format])?.trim().into())
    }

    /// Pastes, in brackets if the program in the pane has asked for them.
    pub fn paste(&self, pane: &str, pasted: &str) -> Result<()> {
        if pasted.is_empty() {
            return Ok(());
        }
        let buffer = text::new_id();
        let words = ["load-buffer", "-b", &buffer, "-", ";", "paste-buffer", "-dp", "-b", &buffer, "-t", pane];
        self.run_with_input(words, pasted).map(drop)
    }

    fn run_with_input(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &str) -> Result<String> {
        let mut command = Command::new("tmux");
        command.arg("-u").args(self.socket.iter().flat_map(|socket| ["-S".as_ref(), socket.as_os_str()])).args(args);
        command.env_remove(env::SESSION).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot run tmux")?;
        // If tmux has stopped reading, its stderr says why.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}
