//! Whether a session's gate holds. It shows as gated once the gate has been seen to work, and no
//! longer if a call gets past it.

use anyhow::Result;
use live_model::event::NewEvent;
use live_model::session::GateDoubt;
use live_model::update::Attributes;

use super::writer::Writer;
use super::{Gating, Order, Store};

/// The tripwire goes off once. After that the owner knows, and may choose to continue without a gate.
fn tripwire_is_armed(session: &Attributes) -> bool {
    session.wired_gating == Gating::Every && session.gate_doubt != Some(GateDoubt::Bypassed)
}

impl Store {
    /// Whether running this call sets off the tripwire: every call should ask, and this one has no allow.
    pub fn trips_gate(&self, session: &str, call: &str) -> Result<bool> {
        Ok(self.allow_of(session, call)?.is_none() && tripwire_is_armed(&self.summary(session)?.attributes))
    }
}

impl Writer<'_> {
    pub fn confirm_gate(&mut self) {
        self.attributes().gate_doubt.take_if(|doubt| *doubt == GateDoubt::Unproven);
    }

    /// The tripwire: marks the session as not gated, alerts the owner and has the keeper end the turn.
    pub fn report_bypass(&mut self, call: &str) -> Result<()> {
        if !tripwire_is_armed(self.attributes()) {
            return Ok(());
        }
        self.attributes().gate_doubt = Some(GateDoubt::Bypassed);
        let text = format!("{} ran a call without asking, so this session is no longer gated: {call}", self.agent());
        self.append(&NewEvent::alert(text))?;
        if !self.has_ended() {
            self.tx.queue_order(self.session, &Order::Interrupt)?;
        }
        Ok(())
    }
}
