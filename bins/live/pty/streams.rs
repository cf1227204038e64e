//! The command's stdin, stdout and stderr. A terminal is replaced by ours. A pipe or file gets the
//! command's bytes unchanged, through a tap if they are to be recorded.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use live_os::home;
use live_terminal::fd::{CHUNK_BYTES, MAX_LEFTOVER_BYTES, is_readable, wait_for_output, write_all};
use rustix::stdio::{stderr, stdin, stdout};

use super::session::RunSession;
use super::terminals::Terminals;

/// How long to wait for the rest of a line, so that another stream's line does not land inside it.
const PARTIAL_LINE_TIMEOUT: Duration = Duration::from_millis(30);

pub struct Streams {
    pub stdin: OwnedFd,
    pub stdout: OwnedFd,
    pub stderr: OwnedFd,
}

impl Streams {
    pub fn all_on(terminal: &File) -> Result<Self> {
        let stream = || terminal.try_clone().map(OwnedFd::from);
        Ok(Self { stdin: stream()?, stdout: stream()?, stderr: stream()? })
    }

    /// With `on_terminal`, stdout is known to be a terminal, even if that has closed by now.
    pub fn like_ours(terminal: Option<&File>, on_terminal: bool, tapped: bool) -> Result<(Self, Vec<Tap>)> {
        let mut taps = Vec::new();
        let mut replace = |ours: BorrowedFd, tapped: bool| -> io::Result<OwnedFd> {
            match terminal.filter(|_| ours.is_terminal() || on_terminal && identity(ours) == identity(stdout())) {
                Some(terminal) => terminal.as_fd().try_clone_to_owned(),
                None if tapped => {
                    let (source, sink) = io::pipe()?;
                    taps.push(Tap { source: OwnedFd::from(source).into(), target: ours.try_clone_to_owned()?.into() });
                    Ok(sink.into())
                }
                None => ours.try_clone_to_owned(),
            }
        };
        let (input, output) = (replace(stdin(), false)?, replace(stdout(), tapped)?);
        // After `2>&1` one tap keeps the order of the two.
        let joined = tapped && identity(stdout()) == identity(stderr());
        let errors = if joined { output.try_clone()? } else { replace(stderr(), tapped)? };
        Ok((Self { stdin: input, stdout: output, stderr: errors }, taps))
    }

    /// Keeps a `live-pty` that the command runs from storing the same lines again.
    pub fn mark_recorded(&self, session: &RunSession) -> Result<()> {
        home::replace_file(&recorded_mark(session), identity(&self.stdout).unwrap_or_default().as_bytes())
    }
}

pub fn is_recorded_already(session: &RunSession) -> bool {
    std::fs::read_to_string(recorded_mark(session)).ok() == identity(stdout())
}

fn recorded_mark(session: &RunSession) -> PathBuf {
    session.home.session_dir(&session.id).join("recorded-stream")
}

/// Equal for two descriptors of one pipe, file or terminal.
fn identity(stream: impl AsFd) -> Option<String> {
    rustix::fs::fstat(stream).ok().map(|found| format!("{}:{}", found.st_dev, found.st_ino))
}

/// Copies a stream to its pipe or file, and to the emulator.
pub struct Tap {
    source: File,
    target: File,
}

impl Tap {
    /// Copies until either end closes, or the command has `ended`. If the reader closes its pipe, the tap closes
    /// too, so the command gets `SIGPIPE` as it would without us.
    pub fn run(mut self, terminals: &Terminals, ended: &impl AsFd) {
        let (mut buffer, mut unrecorded, mut leftover) = (vec![0; CHUNK_BYTES], Vec::new(), 0);
        let still_written_to = loop {
            if !unrecorded.is_empty() && !is_readable(&self.source, Some(PARTIAL_LINE_TIMEOUT)) {
                terminals.emulate_piped(&std::mem::take(&mut unrecorded));
            }
            let (readable, ending) = wait_for_output(&self.source, ended);
            if !readable || leftover > MAX_LEFTOVER_BYTES {
                break true;
            }
            let Ok(count @ 1..) = self.source.read(&mut buffer) else { break false };
            leftover += if ending { count } else { 0 };
            unrecorded.extend(&buffer[..count]);
            if let Err(error) = write_all(&self.target, &buffer[..count], None) {
                if error.kind() != ErrorKind::BrokenPipe {
                    terminals.note_lost_output(error);
                }
                break false;
            }
            let whole = unrecorded.iter().rposition(|byte| *byte == b'\n').map(|last| last + 1);
            let whole = whole.unwrap_or(if unrecorded.len() < CHUNK_BYTES { 0 } else { unrecorded.len() });
            terminals.emulate_piped(unrecorded.drain(..whole).as_slice());
        };
        terminals.emulate_piped(&unrecorded);
        if still_written_to {
            // Background processes of the command can still write to the pipe or file after we exit.
            let mut copier = Command::new("cat");
            let _ = copier.stdin(self.source).stdout(self.target).stderr(Stdio::null()).process_group(0).spawn();
        }
    }
}
