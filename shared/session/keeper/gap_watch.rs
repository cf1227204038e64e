//! Saying in the terminal that events are being lost, and marking the gap once there is room.

use std::time::Duration;

use anyhow::Result;
use live_store::LOSING_EVENTS;

use super::driver::Context;

/// Nothing rings when a disk has room again.
const RETRY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct GapWatch {
    has_warned: bool,
}

impl GapWatch {
    /// Returns how soon to call it again, if that is before the keeper's heartbeat.
    pub fn run(&mut self, context: &Context) -> Option<Duration> {
        if !context.store.is_losing_events(&context.session) {
            self.has_warned = false;
            return None;
        }
        if !std::mem::replace(&mut self.has_warned, true) {
            // A headless run has no terminal here, and reports its own failures to record.
            let _ = warn(context);
        }
        // Any write marks the gap. It fails for as long as there is no room.
        let _ = context.record_unspooled(Vec::new());
        Some(RETRY)
    }
}

/// An agent's screen has no room for a line of ours, so `live-hook` has the agent show it.
fn warn(context: &Context) -> Result<()> {
    let terminal = context.terminal()?;
    terminal.alert("live", LOSING_EVENTS)?;
    if context.store.session(&context.session)?.takes_prompts { Ok(()) } else { terminal.notice(LOSING_EVENTS) }
}
