//! How a session stands, in a word: what `live ls`, `info`, `status` and completions all say.

use std::time::Duration;

use anstyle::Style;
use anyhow::Result;
use live_model::need::Need;
use live_os::home::Home;
use live_store::{Session, State, Store};

use crate::render::{CYAN, DIM, GREEN, RED, YELLOW};

/// A prompt or a Tab must not wait for a log that is being migrated.
const GLANCE_TIMEOUT: Duration = Duration::from_millis(100);
/// How a command exits when it is interrupted or stopped. An end that nobody asked for is marked as a crash.
const STOPPED: [i32; 5] = [129, 130, 137, 141, 143];

pub fn label(session: &Session) -> (Style, &'static str) {
    match (session.state, session.needs) {
        (State::Blocked, _) => (YELLOW.bold(), "blocked"),
        (State::Ended, _) if has_failed(session) => (RED, "failed"),
        (State::Ended, _) => (DIM, "ended"),
        (_, Some(need)) => (YELLOW.bold(), need.label()),
        (State::Working, None) => (GREEN, "working"),
        (State::Idle, None) => (CYAN, "idle"),
    }
}

/// Whether it runs, and cannot go on without a person.
pub fn needs_person(session: &Session) -> bool {
    session.state == State::Blocked || (session.state != State::Ended && session.needs.is_some())
}

pub fn has_failed(session: &Session) -> bool {
    let has_bad_status = session.exit_code.is_some_and(|code| code != 0 && !STOPPED.contains(&code));
    session.end_reason.is_none() && !session.stopped && (has_bad_status || session.needs == Some(Need::Crash))
}

/// Reads the log for a caller that cannot wait. It makes no log where there is none, and closes nothing in one.
pub fn glance<T: Default>(read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
    let home = Home::from_env()?;
    if !home.join("live.db").exists() {
        return Ok(T::default());
    }
    read(&Store::open_with_timeout(&home, GLANCE_TIMEOUT)?)
}
