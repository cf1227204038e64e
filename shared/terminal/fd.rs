//! Waiting on file descriptors, and writing to non-blocking ones.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use rustix::event::{FdSetElement, PollFd, PollFlags, Timespec, fd_set_insert, fd_set_num_elements, poll, select};

pub const CHUNK_BYTES: usize = 64 << 10;
/// More than a pipe or terminal buffers. Once the command has ended, output beyond this is from its background processes.
pub const MAX_LEFTOVER_BYTES: usize = 1 << 20;

/// Sleeps until there is output or the command has ended. Returns `(has_output, has_ended)`.
pub fn wait_for_output(source: &File, ended: &impl AsFd) -> (bool, bool) {
    let mut both = [PollFd::new(source, PollFlags::IN), PollFd::new(ended, PollFlags::IN)];
    let _ = rustix::io::retry_on_intr(|| poll(&mut both, None));
    let ending = !both[1].revents().is_empty();
    // The last output may have arrived after `poll` checked `source`.
    (!both[0].revents().is_empty() || is_readable(source, Some(Duration::ZERO)), ending)
}

pub fn is_readable(file: &File, timeout: Option<Duration>) -> bool {
    is_ready(file, PollFlags::IN, timeout)
}

/// Uses `select`, since macOS cannot `poll` a terminal that was opened as `/dev/tty`.
fn is_ready(file: &File, wanted: PollFlags, timeout: Option<Duration>) -> bool {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    let bound = file.as_raw_fd() + 1;
    let check = || {
        let mut set = vec![FdSetElement::default(); fd_set_num_elements(1, bound)];
        fd_set_insert(&mut set, file.as_raw_fd());
        let (read, write) = if wanted == PollFlags::IN { (Some(&mut *set), None) } else { (None, Some(&mut *set)) };
        // SAFETY: the one descriptor in the set is open.
        unsafe { select(bound, read, write, None, timeout.as_ref()) }
    };
    rustix::io::retry_on_intr(check).is_ok_and(|ready| ready > 0)
}

/// Like `Write::write_all`, for a file that may be non-blocking. `timeout` bounds each wait for room.
pub fn write_all(mut file: &File, mut bytes: &[u8], timeout: Option<Duration>) -> io::Result<()> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock && is_ready(file, PollFlags::OUT, timeout) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
