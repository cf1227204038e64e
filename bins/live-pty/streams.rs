//! The command's stdin, stdout and stderr. A terminal is replaced by ours. A pipe or file gets the
//! command's bytes unchanged, through a tap if they are to be recorded.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use live_os::home;
use rustix::event::{FdSetElement, PollFd, PollFlags, Timespec, fd_set_insert, fd_set_num_elements, poll, select};
use rustix::stdio::{stderr, stdin, stdout};

use crate::Place;
use crate::relay::Relay;

pub const CHUNK_BYTES: usize = 64 << 10;
/// More than a pipe or terminal holds. Past it, output after the command's end is from what it left running.
pub const MAX_LEFTOVER_BYTES: usize = 1 << 20;
/// How long half a line waits for its rest, so that another stream's line does not land inside it.
const HALF_LINE_PATIENCE: Duration = Duration::from_millis(30);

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

    pub fn like_ours(terminal: Option<&File>, tapped: bool) -> Result<(Self, Vec<Tap>)> {
        let mut taps = Vec::new();
        let mut replace = |ours: BorrowedFd, tapped: bool| -> io::Result<OwnedFd> {
            match terminal.filter(|_| ours.is_terminal()) {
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
    pub fn mark_recorded(&self, place: &Place) -> Result<()> {
        home::replace_file(&recorded_mark(place), identity(&self.stdout).unwrap_or_default().as_bytes())
    }
}

pub fn is_recorded_already(place: &Place) -> bool {
    std::fs::read_to_string(recorded_mark(place)).ok() == identity(stdout())
}

fn recorded_mark(place: &Place) -> PathBuf {
    place.home.session_dir(&place.session).join("recorded-stream")
}

/// Equal for two descriptors of one pipe, file or terminal.
fn identity(stream: impl AsFd) -> Option<String> {
    rustix::fs::fstat(stream).ok().map(|found| format!("{}:{}", found.st_dev, found.st_ino))
}

pub struct Tap {
    source: File,
    target: File,
}

impl Tap {
    /// Copies until either end closes, or the command has `ended`. If the reader has gone, so does
    /// the tap, and the command meets the closed pipe itself.
    pub fn run(mut self, relay: &Relay, ended: &impl AsFd) {
        let (mut buffer, mut unseen, mut leftover) = (vec![0; CHUNK_BYTES], Vec::new(), 0);
        let still_written_to = loop {
            if !unseen.is_empty() && !is_readable(&self.source, Some(HALF_LINE_PATIENCE)) {
                relay.see_piped(&std::mem::take(&mut unseen));
            }
            let (readable, ending) = wait_for_output(&self.source, ended);
            if !readable || leftover > MAX_LEFTOVER_BYTES {
                break true;
            }
            let Ok(count @ 1..) = self.source.read(&mut buffer) else { break false };
            leftover += if ending { count } else { 0 };
            unseen.extend(&buffer[..count]);
            if let Err(error) = write_all(&self.target, &buffer[..count], None) {
                if error.kind() != ErrorKind::BrokenPipe {
                    relay.lose_output(error);
                }
                break false;
            }
            let whole = unseen.iter().rposition(|byte| *byte == b'\n').map(|last| last + 1);
            let whole = whole.unwrap_or(if unseen.len() < CHUNK_BYTES { 0 } else { unseen.len() });
            relay.see_piped(unseen.drain(..whole).as_slice());
        };
        relay.see_piped(&unseen);
        if still_written_to {
            // What the command left running keeps its way to the pipe or file.
            let mut copier = Command::new("cat");
            let _ = copier.stdin(self.source).stdout(self.target).stderr(Stdio::null()).process_group(0).spawn();
        }
    }
}

/// Sleeps until there is output or the command has ended, and says which of the two hold.
pub fn wait_for_output(source: &File, ended: &impl AsFd) -> (bool, bool) {
    let mut both = [PollFd::new(source, PollFlags::IN), PollFd::new(ended, PollFlags::IN)];
    let _ = rustix::io::retry_on_intr(|| poll(&mut both, None));
    let ending = !both[1].revents().is_empty();
    // The last output may have come between the looks at the two.
    (!both[0].revents().is_empty() || is_readable(source, Some(Duration::ZERO)), ending)
}

pub fn is_readable(file: &File, patience: Option<Duration>) -> bool {
    is_ready(file, PollFlags::IN, patience)
}

/// By `select`, since macOS cannot `poll` a terminal that was opened as `/dev/tty`.
fn is_ready(file: &File, wanted: PollFlags, patience: Option<Duration>) -> bool {
    let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
    let bound = file.as_raw_fd() + 1;
    let look = || {
        let mut set = vec![FdSetElement::default(); fd_set_num_elements(1, bound)];
        fd_set_insert(&mut set, file.as_raw_fd());
        let (read, write) = if wanted == PollFlags::IN { (Some(&mut *set), None) } else { (None, Some(&mut *set)) };
        // SAFETY: the one descriptor in the set is open.
        unsafe { select(bound, read, write, None, patience.as_ref()) }
    };
    rustix::io::retry_on_intr(look).is_ok_and(|ready| ready > 0)
}

/// Like `Write::write_all`, for a file that may be non-blocking. `patience` bounds each wait for room.
pub fn write_all(mut file: &File, mut bytes: &[u8], patience: Option<Duration>) -> io::Result<()> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock && is_ready(file, PollFlags::OUT, patience) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
