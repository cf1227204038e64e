//! Stopping Claude's work: through our plugin or, without it, with Esc.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::plugin::Steering;
use crate::interrupt;
use live_capture::claude::notes::{self, STOPPED};
use live_session::keeper::Context;
use live_store::{Change, Page, Session, State};

/// In vim mode the first Esc only leaves INSERT.
const SECOND_ESC_AFTER: Duration = Duration::from_secs(2);

pub fn through_plugin(context: &Context, steering: &mut Steering) -> Result<()> {
    let before = context.store.session(&context.session)?;
    context.record(vec![Change::forget(STOPPED)])?;
    steering.stop()?;
    let answered = interrupt::wait_until(interrupt::TIMEOUT, || Ok(context.note(STOPPED)?.is_some()))?;
    ensure!(answered && turn_ends(context, &before, interrupt::TIMEOUT)?, interrupt::NOT_STOPPED);
    ensure!(context.note(STOPPED)?.as_deref() == Some("0"), "claude's subagents are still running");
    Ok(())
}

pub fn with_esc(context: &Context) -> Result<()> {
    let before = context.store.session(&context.session)?;
    // On an idle Claude, a second Esc would clear the draft or open the rewind menu.
    if before.state != State::Idle {
        let press = || context.terminal()?.type_keys("\x1b");
        press().context("only a claude started by `live claude` can be interrupted")?;
        if !turn_ends(context, &before, SECOND_ESC_AFTER)? {
            press()?;
            ensure!(turn_ends(context, &before, interrupt::TIMEOUT)?, interrupt::NOT_STOPPED);
        }
    }
    let subagents = context.store.notes(&before.id, notes::SUBAGENT)?;
    ensure!(subagents.is_empty(), "claude's subagents are still running; stop them in its terminal");
    Ok(())
}

/// The idle state alone would not do: a message that was waiting starts the next turn at once.
fn turn_ends(context: &Context, before: &Session, timeout: Duration) -> Result<bool> {
    interrupt::wait_until(timeout, || {
        let ends = context.store.events_of_kind(&before.id, Page::After(before.last_seq), Some("turn_end"))?;
        Ok(!ends.is_empty() || interrupt::is_idle(context)?)
    })
}
