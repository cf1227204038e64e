//! Running git.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_model::text;
use live_os::{process, program};
use rustix::process::Signal;

/// Git hangs on a dead network mount, or on a pipe that is named `.gitignore`.
const TIMEOUT: Duration = Duration::from_secs(300);

/// Git with the user's settings, to ask about the repository at `root`. It writes nothing there, and runs none of
/// the repository's programs.
pub fn in_project(root: &Path) -> Result<Command> {
    let mut git = command()?;
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(name);
    }
    git.current_dir(root).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
    git.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "protocol.allow=never"]);
    Ok(git)
}

/// Git on our own repository, with no setting, attribute or variable of the user's.
pub fn private(repository: &Path) -> Result<Command> {
    let mut git = command()?;
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).current_dir(repository);
    git.env("GIT_DIR", repository).env("HOME", repository);
    git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1"), ("LC_ALL", "C")]);
    Ok(git)
}

fn command() -> Result<Command> {
    let mut git = Command::new(program::find("git".as_ref()).ok().context("git is not installed")?);
    // Out of reach of the terminal's Ctrl-C, which is meant for the agent.
    git.process_group(0);
    Ok(git)
}

pub trait Run {
    /// Runs to the end with `input` on stdin, and returns stdout as a temporary file.
    fn to_file(&mut self, input: &[u8]) -> Result<File>;

    fn bytes(&mut self, input: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.to_file(input)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The output without its final line break.
    fn line(&mut self, input: &[u8]) -> Result<String> {
        Ok(String::from_utf8(self.bytes(input)?)?.trim_end_matches('\n').into())
    }
}

impl Run for Command {
    fn to_file(&mut self, input: &[u8]) -> Result<File> {
        let (mut stdin, mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        self.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = self.spawn().context("cannot run git")?;
        let (id, (finished, watchdog)) = (child.id() as i32, mpsc::channel::<()>());
        std::thread::spawn(move || {
            if watchdog.recv_timeout(TIMEOUT) == Err(RecvTimeoutError::Timeout) {
                process::signal(id, Signal::KILL);
            }
        });
        let status = child.wait()?;
        drop(finished);
        let mut said = Vec::new();
        stderr.rewind().and_then(|()| stderr.read_to_end(&mut said))?;
        ensure!(status.success(), "git failed ({status}): {}", text::one_line(&String::from_utf8_lossy(&said), 300));
        stdout.rewind()?;
        Ok(stdout)
    }
}

/// Starts git with pipes, for input or output that is too large to hold.
pub fn piped(git: &mut Command) -> Result<std::process::Child> {
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context("cannot run git")
}

/// The fields of `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.strip_suffix(b"\0").into_iter().flat_map(|output| output.split(|byte| *byte == 0))
}

pub fn text_fields(output: &[u8]) -> impl Iterator<Item = String> {
    fields(output).map(|field| String::from_utf8_lossy(field).into())
}

/// `-z` input.
pub fn joined(fields: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    fields.into_iter().flat_map(|field| [field.as_ref(), "\0"].concat().into_bytes()).collect()
}
