//! Asking about a call of an agent that is recorded through [`Steps`].

use anyhow::Result;

use live_capture::SessionLog;
use live_capture::steps::Steps;
use live_model::call::Call;
use live_model::event::PermissionAnswer;
use live_session::gate::{self, Ask, Facts, Gate};
use live_store::Change;

/// Opens the call and waits for its answer. A call that is refused gets its result here, in our words.
pub fn ask(gate: &Gate, mut steps: Steps, call: &Call, facts: Facts) -> Result<PermissionAnswer> {
    steps.begin_call(call);
    let answer = gate.ask(call, Ask::Permission(facts), std::mem::take(&mut steps.changes))?;
    if let Some(store) = steps.log.store.filter(|_| !answer.answer.allows()) {
        steps.end_call(call, false, &gate::denial(&answer));
        store.record(steps.log.session, steps.changes)?;
    }
    Ok(answer)
}

/// Withdraws the requests of the main agent and its subagents, which ends the hooks that wait on them.
pub fn withdraw_all(log: SessionLog) -> Vec<Change> {
    let agents = [None].into_iter().chain(log.subagents().into_iter().map(Some));
    agents.map(|subagent| Change::Abandoned { subagent, reason: "the turn was interrupted".into() }).collect()
}
