//! Stopping Qwen's subagents, through `plugins/qwen/stopping.js`. Esc leaves those in the background running.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::interrupt;
use live_capture::SessionLog;
use live_capture::qwen::FORMAT;
use live_model::event::Outcome;
use live_session::keeper::Context;

const ORDER: &str = "stop-subagents";

/// `folder` is that of the run's script.
pub fn stop(context: &Context, folder: &Path) -> Result<()> {
    let log = SessionLog::new(&context.store, &context.session);
    if log.subagents().is_empty() {
        return Ok(());
    }
    let order = folder.join(ORDER);
    std::fs::write(&order, "")?;
    interrupt::wait_until(interrupt::TIMEOUT, || Ok(!order.exists()))?;
    // An order that is left behind would stop a later subagent.
    ensure!(std::fs::remove_file(&order).is_err(), "qwen did not stop its background subagents; its terminal can");
    // No hook reports a subagent that is stopped.
    let mut steps = FORMAT.steps(log);
    log.subagents().iter().for_each(|id| steps.end_subagent(id, Outcome::Stopped, None));
    context.record_unspooled(steps.changes)
}
