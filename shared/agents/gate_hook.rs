//! The interface between an agent's gate hook and `live-gate`.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use live_capture::Hook;
use live_session::gate::{Gate, Patience};

/// This is separate from `Agent` so that `live-gate` links no launcher, driver or protocol code.
pub trait GateHook: Sync {
    /// The agent's name, as sessions store it.
    fn agent(&self) -> &'static str;

    /// What this hook can do about a time-out.
    fn patience(&self, _hook: &Hook, _gate: &Gate) -> Patience {
        Patience::default()
    }

    /// The age at which a gate with these arguments is killed, for an agent that would give up on it and run the tool.
    fn lifetime(&self, _args: &[String]) -> Duration {
        Duration::MAX
    }

    /// False for a gate that only checks on an earlier one, which has already waited for the turn's checkpoint.
    fn awaits_checkpoint(&self, _hook: &Hook) -> bool {
        true
    }

    /// Asks `gate` about the payload's call, and words the answer. An unknown event is an error.
    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply>;

    /// Words a denial for when the gate has failed. `payload` is null if it could not be read.
    fn refuse(&self, payload: &Value, reason: &str) -> Reply;

    /// The reply of a drop-in gate when the launcher's own gate is asking about the same call.
    fn abstain(&self, payload: &Value) -> Reply;
}

/// How `live-gate` exits.
#[derive(Debug, Default)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl From<Value> for Reply {
    fn from(json: Value) -> Self {
        Self { stdout: json.to_string(), ..Self::default() }
    }
}
