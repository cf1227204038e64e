//! The time limit of a tool call, and what happens to the turn when it has passed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::event::Body;
use live_os::doorbell::Doorbell;
use live_os::env::LONGEST_WAIT;
use live_store::{Change, Order, Store};

/// What the agent is told about a call that timed out.
pub const TIMED_OUT: &str = "live: nobody answered in time, so the call was denied. \
    Stop here, and do not try another way: the user will say when to go on";
/// Why a later call of the same turn is denied.
const TURN_STOPPED: &str = "an earlier call timed out, so this turn is over. Stop, and wait for the user";
/// How long a denial waits for the keeper to stop the turn. Hooks' own time-outs leave a minute of room.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a gate's process may work without a pause before it counts as hung. Its longest step is a checkpoint.
pub const WORK_LIMIT: Duration = Duration::from_secs(50);
/// How late a gate's process may wake for a time-out before it counts as hung.
pub(super) const WAKE_LIMIT: Duration = Duration::from_secs(2);

/// What the agent's side of a gate can do about a time-out.
#[derive(Clone, Copy)]
pub struct Patience {
    /// Whether the agent waits longer than [`LONGEST_WAIT`]. Agents may run a tool whose hook has timed out.
    pub outlasts_extensions: bool,
    /// Whether the reply to a call that timed out ends the turn.
    pub stops_turn: bool,
    /// The longest that a request may wait, for an agent that gives up on a hook at a time of its own.
    pub limit: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { outlasts_extensions: true, stops_turn: false, limit: Duration::MAX }
    }
}

impl Patience {
    pub(super) fn max_expires_at(self) -> Option<Millis> {
        self.outlasts_extensions.then(|| clock::now() + LONGEST_WAIT.as_millis() as Millis)
    }
}

pub(super) struct Deadline {
    request: String,
    /// Time is measured as the agents measure it, by a clock that cannot be set.
    started: Instant,
    started_at: Millis,
    timeout: Duration,
    patience: Patience,
}

impl Deadline {
    pub fn new(request: &str, timeout: Duration, patience: Patience) -> Self {
        Self {
            request: request.into(),
            started: Instant::now(),
            started_at: clock::now(),
            timeout: timeout.min(patience.limit),
            patience,
        }
    }

    pub fn left(&self, store: &Store) -> Result<Duration> {
        let until = store.extended_until(&self.request)?.filter(|_| self.patience.outlasts_extensions);
        let extended = Duration::from_millis(until.map_or(0, |at| (at - self.started_at).max(0) as u64));
        Ok(self.timeout.max(extended.min(LONGEST_WAIT)).saturating_sub(self.started.elapsed()))
    }

    /// Records the time-out, unless an answer or an extension has come first.
    pub fn expire(&self, store: &Store, session: &str) -> Result<()> {
        store.write(|tx| match self.left(tx)?.is_zero() {
            true => tx.time_out(session, &self.request, TIMED_OUT, self.patience.stops_turn),
            false => Ok(()),
        })
    }
}

/// Holds a denial back until the keeper has stopped the turn. Otherwise the model would get one more step.
pub(super) fn await_stop(store: &Store, session: &str, bell: &Doorbell, abandoned: &AtomicBool) -> Result<()> {
    let started = Instant::now();
    while started.elapsed() < STOP_TIMEOUT
        && !abandoned.load(Ordering::Relaxed)
        && store.waiting_orders(session)?.iter().any(|(_, order)| *order == Order::Interrupt)
    {
        bell.wait(STOP_TIMEOUT.saturating_sub(started.elapsed()));
    }
    Ok(())
}

/// Why no call may run now, if a time-out could not stop the turn. `unsaved` may show that a new one has begun.
pub(super) fn stopped_turn(store: &Store, session: &str, unsaved: &[Change]) -> Result<Option<&'static str>> {
    let begins_turn = |change: &Change| {
        matches!(change, Change::Event(event) if event.content.subagent.is_none()
            && matches!(event.content.body, Body::Prompt { .. } | Body::MessageDelivered { .. } | Body::TurnEnd))
    };
    Ok((store.is_past_time_out(session)? && !unsaved.iter().any(begins_turn)).then_some(TURN_STOPPED))
}
