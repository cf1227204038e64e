//! Waiting for an order to take effect. An order succeeds only once its effect is seen.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::keeper::Context;

pub const TIMEOUT: Duration = Duration::from_secs(10);
pub const NOT_STOPPED: &str = "the agent was told to stop, but its turn has not ended";

const POLL: Duration = Duration::from_millis(40);

/// Whether the main agent is between turns. Its subagents may work on.
pub fn is_idle(context: &Context) -> Result<bool> {
    Ok(!context.store.session(&context.session)?.is_in_turn())
}

/// Returns whether `is_seen` came true in time.
pub fn wait_until(timeout: Duration, mut is_seen: impl FnMut() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    while !is_seen()? {
        if started.elapsed() >= timeout {
            return Ok(false);
        }
        std::thread::sleep(POLL);
    }
    Ok(true)
}

/// Calls `follow` until the turn has ended. Only then may the keeper withdraw the open requests:
/// a running agent reads a withdrawal as a denial, and goes on with its turn.
pub fn await_turn_end(context: &Context, mut follow: impl FnMut() -> Result<()>) -> Result<()> {
    ensure!(wait_until(TIMEOUT, || follow().and_then(|()| is_idle(context)))?, NOT_STOPPED);
    Ok(())
}
