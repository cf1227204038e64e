//! Whether a session's gate holds. It shows as gated once the gate has been seen to work, and no
//! longer if a call gets past it.

use anyhow::Result;

use super::{Gating, Order, Store, Tx};
use live_model::event::NewEvent;

/// The note that keeps a wired gate from showing as gated. `sessions.rs` names it in its query.
const DOUBT: &str = "gate_doubt";
const UNPROVEN: &str = "unproven";
const BYPASSED: &str = "bypassed";

impl Store {
    /// Whether this call, by running, sets off the tripwire: every call should ask, and it has no allow.
    pub fn trips_gate(&self, session: &str, call: &str) -> Result<bool> {
        Ok(!self.was_ever_allowed(session, call)? && self.tripwire_is_armed(session)?)
    }

    /// Not only the newest request counts: a command may have run, and then been denied a way out of its sandbox.
    pub(super) fn was_ever_allowed(&self, session: &str, call: &str) -> Result<bool> {
        for event in self.requests_for_call(session, call)? {
            let answer = event.content.body.request().map_or(Ok(None), |(id, _)| self.answer_to(id))?;
            if answer.is_some_and(|given| given.answer.allows()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It goes off once. After that the owner knows, and may choose to carry on without a gate.
    fn tripwire_is_armed(&self, session: &str) -> Result<bool> {
        let bypassed = self.note(session, DOUBT)?.as_deref() == Some(BYPASSED);
        Ok(!bypassed && self.session(session)?.wired_gating == Gating::Every)
    }
}

impl Tx<'_> {
    pub(super) fn expect_gate(&self, session: &str, gating: Gating) -> Result<()> {
        self.set_note(session, DOUBT, (gating != Gating::Off).then_some(UNPROVEN))
    }

    pub(super) fn confirm_gate(&self, session: &str) -> Result<()> {
        if self.note(session, DOUBT)?.as_deref() == Some(UNPROVEN) {
            self.set_note(session, DOUBT, None)?;
        }
        Ok(())
    }

    /// The tripwire: marks the session as not gated, alerts the owner and has the keeper end the turn.
    pub(super) fn report_bypass(&self, session: &str, call: &str) -> Result<()> {
        if !self.tripwire_is_armed(session)? {
            return Ok(());
        }
        let found = self.session(session)?;
        self.set_note(session, DOUBT, Some(BYPASSED))?;
        let text = format!("{} ran a call without asking, so this session is no longer gated: {call}", found.agent);
        self.append(session, [NewEvent::alert(text)])?;
        if found.ended_at.is_none() {
            self.queue_order(session, &Order::Interrupt)?;
        }
        Ok(())
    }
}
