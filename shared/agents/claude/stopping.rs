//! Stopping Claude's work: through our plugin or, without it, with Esc.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::plugin::Steering;
use super::status::{self, Status};
use crate::interrupt;
use live_capture::claude::notes::STOPPED;
use live_session::keeper::Context;
use live_store::{Change, Page, Session};

/// In vim mode the first Esc only leaves INSERT.
const SECOND_ESC_AFTER: Duration = Duration::from_secs(2);
const REDRAW: Duration = Duration::from_secs(1);
/// What Claude draws near its prompt while a command runs. Vim mode hides the first.
const BUSY_HINTS: [&str; 3] = ["esc to interrupt", "Running…", "to run in background)"];
const PROMPT_LINES: usize = 8;

pub fn through_plugin(context: &Context, steering: &mut Steering) -> Result<()> {
    let before = context.store.session(&context.session)?;
    context.record(vec![Change::forget(STOPPED)])?;
    steering.stop()?;
    let answered = interrupt::wait_until(interrupt::TIMEOUT, || Ok(context.note(STOPPED)?.is_some()))?;
    ensure!(answered && turn_ends(context, &before, interrupt::TIMEOUT)?, interrupt::NOT_STOPPED);
    ensure!(context.note(STOPPED)?.as_deref() == Some("0"), "claude's subagents are still running");
    if !before.is_in_turn() { stop_typed_command(context) } else { Ok(()) }
}

/// A `!command` from the keyboard is no turn, so only the screen shows it and only Esc ends it.
fn stop_typed_command(context: &Context) -> Result<()> {
    let terminal = context.terminal()?;
    let has_ended = || -> Result<bool> {
        let is_hint = |line: &str| BUSY_HINTS.iter().any(|hint| line.contains(hint));
        let is_busy = status::read(context).is_some_and(|report| report.status == Status::Busy);
        let is_shown = is_busy && terminal.screen()?.lines_upwards().take(PROMPT_LINES).any(is_hint);
        Ok(!is_shown || !interrupt::is_idle(context)?)
    };
    // The hint of a subagent that has just been stopped takes a moment to go.
    for _ in 0..2 {
        if interrupt::wait_until(REDRAW, has_ended)? {
            return Ok(());
        }
        terminal.type_keys("\x1b")?;
    }
    ensure!(interrupt::wait_until(SECOND_ESC_AFTER, has_ended)?, interrupt::NOT_STOPPED);
    Ok(())
}

pub fn with_esc(context: &Context) -> Result<()> {
    let before = context.store.session(&context.session)?;
    // On an idle Claude, a second Esc would clear the draft or open the rewind menu.
    if before.is_in_turn() {
        let press = || context.terminal()?.type_keys("\x1b");
        press().context("only a claude started by `live claude` can be interrupted")?;
        if !turn_ends(context, &before, SECOND_ESC_AFTER)? {
            press()?;
            ensure!(turn_ends(context, &before, interrupt::TIMEOUT)?, interrupt::NOT_STOPPED);
        }
    }
    let subagents = context.store.session(&before.id)?.subagents;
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
