//! What an ACP agent says of its commands, its task list, and the context and money that it has used.

use serde_json::Value;

use super::state::Acp;
use crate::headless::Run;
use live_model::call::Call;
use live_model::meter::{ContextUse, Cost};
use live_model::slash::SlashCommand;
use live_model::update::Update;
use live_store::Change;

impl Acp {
    /// `/clear` is always ours, and opens another session. Qwen's own moves to one whose id it does not tell.
    pub(super) fn record_commands(&self, run: &mut Run, listed: &Value) {
        let own = SlashCommand::read_all(listed).chain(self.dialect.unlisted_commands.clone());
        run.record_commands([SlashCommand::clear()].into_iter().chain(own));
    }
}

/// `entries` is the whole list, from a `plan` update.
pub fn record_tasks(run: &mut Run, entries: &Value) {
    if let Some(change) = Change::tasks(entries, "content") {
        run.record(change);
    }
}

/// Some agents send no `plan` update for the tool that writes their list.
pub fn record_tasks_of(run: &mut Run, call: &Call) {
    if call.action.is_opaque() {
        record_tasks(run, &call.input["todos"]);
    }
}

pub fn record_meter(run: &mut Run, usage: &Value) {
    let context = ContextUse::new(usage["used"].as_i64(), usage["size"].as_i64()).map(Some);
    let cost = usage["cost"]["currency"].as_str().map(|currency| Cost::new(usage["cost"]["amount"].as_f64(), currency));
    run.record(Update { context, cost, ..Update::default() });
}
