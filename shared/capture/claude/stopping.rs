//! What the hooks record when the keeper stops Claude's work.

use super::notes::{self, STOPPED};
use super::subagents;
use crate::Hook;
use live_model::event::Outcome;
use live_model::json::{items_of, text_of};
use live_store::{Change, Order};

/// Records the plugin's answer. No hook reports the end of a subagent that is stopped.
pub fn outcome(hook: &Hook) -> Vec<Change> {
    let mut changes = Vec::new();
    for subagent in items_of(&hook.payload["stopped"]).iter().map(text_of) {
        changes.extend(subagents::end(hook.log(), subagent, Outcome::Stopped, None));
    }
    if !changes.is_empty() {
        changes.push(Change::note(notes::STOPPED_BY_LIVE, ""));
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
