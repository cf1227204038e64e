//! Asking a session's keeper for a checkpoint, and waiting for it.
//!
//! Hooks link only this. A failure is never the caller's problem: the agent runs on, and the keeper reports the gap.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::home::Home;

/// Under the 30 s after which agents kill a recording hook.
pub const HOOK_WAIT: Duration = Duration::from_secs(25);
/// What a hook keeps of its lifetime, to reply and exit.
const TIME_TO_REPLY: Duration = Duration::from_secs(2);
/// For callers that no agent times.
const LONG_WAIT: Duration = Duration::from_secs(600);
/// After this the checkpoint is finished in the background, since the person is waiting for the prompt.
const END_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Request {
    /// A turn is about to start, and the log may not show it yet.
    Turn = b'T',
    /// A tool is about to run.
    Call = b'C',
    /// The turn is about to end.
    End = b'E',
    /// Only bring the journal up to date with the log.
    CatchUp = b'U',
}

impl Request {
    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Turn, Self::Call, Self::End, Self::CatchUp].into_iter().find(|request| *request as u8 == byte)
    }
}

pub fn socket(home: &Home, session: &str) -> Result<PathBuf> {
    home.session_socket(session, "checkpoint")
}

/// Exists from a turn's first checkpoint to its last, and holds the project's path.
pub fn ready_flag(home: &Home, session: &str) -> PathBuf {
    home.session_dir(session).join("checkpointed")
}

/// Returns once the agent may change `project`. For all but a turn's first call, that costs one small read.
pub fn before_call(home: &Home, session: &str, project: Option<&str>) {
    before_call_within(home, session, project, Duration::MAX);
}

/// [`before_call`] for a process that is killed after `left`.
pub fn before_call_within(home: &Home, session: &str, project: Option<&str>, left: Duration) {
    let Some(project) = project else { return };
    if !std::fs::read(ready_flag(home, session)).is_ok_and(|ready| ready == project.as_bytes()) {
        // A socket refuses a time-out of zero, and the keeper must still hear of the call.
        let limit = left.saturating_sub(TIME_TO_REPLY).clamp(Duration::from_millis(1), HOOK_WAIT);
        let _ = ask(home, session, Request::Call, limit);
    }
}

/// For a turn whose tools may run with no hook before them.
pub fn before_turn(home: &Home, session: &str) {
    let _ = ask(home, session, Request::Turn, LONG_WAIT);
}

/// Call this before the turn's end is recorded, so that an edit made on seeing the end is not taken for the agent's.
pub fn before_turn_end(home: &Home, session: &str) {
    if ready_flag(home, session).exists() {
        let _ = ask(home, session, Request::End, END_WAIT);
    }
}

/// For a reader that may have seen a turn end before the keeper has.
pub fn catch_up(home: &Home, session: &str) {
    let _ = ask(home, session, Request::CatchUp, END_WAIT);
}

/// The keeper closes the connection when it is done.
fn ask(home: &Home, session: &str, request: Request, limit: Duration) -> Result<()> {
    let mut keeper = UnixStream::connect(socket(home, session)?)?;
    keeper.set_read_timeout(Some(limit))?;
    keeper.write_all(&[request as u8])?;
    Ok(keeper.read_exact(&mut [0])?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    /// The keeper of the session `one`, which listens and never answers.
    fn busy_keeper() -> (tempfile::TempDir, Home, UnixListener) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        crate::home::private_dir(&home.session_dir("one")).unwrap();
        let listener = UnixListener::bind(socket(&home, "one").unwrap()).unwrap();
        (folder, home, listener)
    }

    #[test]
    fn a_caller_gives_up_on_a_keeper_that_is_still_busy() {
        let (_folder, home, _busy) = busy_keeper();
        let error = ask(&home, "one", Request::Call, Duration::from_millis(10)).unwrap_err();
        assert_eq!(error.downcast::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::WouldBlock);
    }

    #[test]
    fn a_caller_with_no_time_left_asks_and_does_not_wait() {
        let (_folder, home, busy) = busy_keeper();
        busy.set_nonblocking(true).unwrap();
        let started = std::time::Instant::now();
        before_call_within(&home, "one", Some("/project"), TIME_TO_REPLY);
        assert!(started.elapsed() < HOOK_WAIT);
        let mut asked = Vec::new();
        busy.accept().unwrap().0.read_to_end(&mut asked).unwrap();
        assert_eq!(asked, [Request::Call as u8]);
    }
}
