//! Stopping Claude's work: through our plugin or, without it, with Esc.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::plugin::Steering;
use super::{open_calls, record};
use crate::{Hook, interrupt};
use live_model::event::NewEvent;
use live_model::json::{items_of, text_of};
use live_session::keeper::Context;
use live_store::{Change, Order, Page, Session, State};

/// The plugin's answer to an order to stop: the number of subagents that still run.
const STOPPED: &str = "run:claude.stopped";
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
    let subagents = context.store.notes(&before.id, record::SUBAGENT)?;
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

/// Records the plugin's answer. No hook reports the end of a subagent that is stopped.
pub fn outcome(hook: &Hook) -> Vec<Change> {
    let mut changes = Vec::new();
    for subagent in items_of(&hook.payload["stopped"]).iter().map(text_of) {
        let open = open_calls::of(hook.notes(open_calls::PREFIX), Some(subagent));
        changes.extend(record::abandon(open, Some(subagent.into()), "the subagent was stopped"));
        changes.push(NewEvent::notice("Interrupted").subagent(Some(subagent.into())).into());
        changes.push(Change::forget(format!("{}{subagent}", record::SUBAGENT)));
    }
    if !changes.is_empty() {
        changes.push(Change::note(record::STOPPED_BY_LIVE, ""));
    }
    changes.push(Change::note(STOPPED, hook.payload["left"].to_string()));
    changes
}

/// Whether a payload is about a `TaskStop` with which our plugin carries out an order. It is no call of the model's.
pub fn is_our_call(hook: &Hook) -> bool {
    hook.text("tool_name") == "TaskStop" && hook.text("tool_use_id").starts_with("toolu_plugin_") && is_ordered(hook)
}

/// Whether the keeper is carrying out an interrupt.
pub fn is_ordered(hook: &Hook) -> bool {
    let orders = hook.store.and_then(|store| store.waiting_orders(hook.session).ok());
    orders.is_some_and(|orders| orders.iter().any(|(_, order)| *order == Order::Interrupt))
}
