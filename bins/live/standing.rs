//! How a session stands, in a word: what `live ls`, `info`, `status` and completions all say.

use std::time::Duration;

use anstyle::Style;
use anyhow::Result;
use live_os::home::Home;
use live_store::{Session, State, Store};

use crate::render::{CYAN, DIM, GREEN, RED, YELLOW};

/// A prompt or a Tab must not wait for a log that is being migrated.
const GLANCE_TIMEOUT: Duration = Duration::from_millis(100);
/// How a command exits when it is hung up on, interrupted or stopped.
const STOPPED: [i32; 3] = [129, 130, 143];

pub fn label(session: &Session) -> (Style, &'static str) {
    match session.state {
        State::Blocked => (YELLOW.bold(), "blocked"),
        State::Ended if has_failed(session) => (RED, "failed"),
        State::Ended => (DIM, "ended"),
        State::Working => (GREEN, "working"),
        State::Idle => (CYAN, "idle"),
    }
}

pub fn has_failed(session: &Session) -> bool {
    session.exit_code.is_some_and(|code| code != 0 && !STOPPED.contains(&code))
}

/// Reads the log for a caller that cannot wait. It makes no log where there is none, and closes nothing in one.
pub fn glance<T: Default>(read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
    let home = Home::from_env()?;
    if !home.join("live.db").exists() {
        return Ok(T::default());
    }
    read(&Store::open_with_timeout(&home, GLANCE_TIMEOUT)?)
}
