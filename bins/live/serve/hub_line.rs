//! What the server's other threads have for the thread that keeps the link to the hub.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use live_link::{Membership, Socket};
use live_model::clock::{self, Millis};
use live_os::home::Home;
use live_os::sync::locked;
use serde_json::Value;

/// While the hub is away, only this many of the newest notifications are kept for it.
const MAX_PUSHES: usize = 16;

#[derive(Default)]
pub struct HubLine {
    state: Mutex<State>,
    changed: Condvar,
    /// Each payload, with the time until which it is of use.
    pushes: Mutex<VecDeque<(Value, Millis)>>,
}

#[derive(Default)]
struct State {
    /// `hub.json` as it was last read.
    file: Option<Vec<u8>>,
    membership: Option<Arc<Membership>>,
    socket: Option<Arc<Socket>>,
}

impl HubLine {
    /// Follows `hub.json`. A change closes the link, which then opens again under the new settings.
    pub fn refresh(&self, home: &Home) -> Option<Arc<Membership>> {
        let mut state = locked(&self.state);
        let file = std::fs::read(Membership::path(home)).ok();
        if file != state.file {
            let loaded = Membership::load(home).inspect_err(|error| home.log(format_args!("{error:#}")));
            (state.file, state.membership) = (file, loaded.ok().flatten().map(Arc::new));
            state.socket.take().inspect(|socket| socket.close());
            locked(&self.pushes).clear();
            self.changed.notify_all();
        }
        state.membership.clone()
    }

    pub fn membership(&self) -> Option<Arc<Membership>> {
        locked(&self.state).membership.clone()
    }

    /// Waits for `limit`, or until the settings are no longer `known`.
    pub fn wait_for_change(&self, known: Option<&Arc<Membership>>, limit: Duration) {
        let is_same = |state: &mut State| state.membership.as_ref().map(Arc::as_ptr) == known.map(Arc::as_ptr);
        drop(
            self.changed
                .wait_timeout_while(locked(&self.state), limit, is_same)
                .unwrap_or_else(PoisonError::into_inner),
        );
    }

    /// Has the next change of the settings close this socket. False if they have changed since it was opened.
    pub fn attach(&self, socket: &Arc<Socket>, opened_under: &Arc<Membership>) -> bool {
        let mut state = locked(&self.state);
        state.socket = Some(Arc::clone(socket));
        state.membership.as_ref().is_some_and(|now| Arc::ptr_eq(now, opened_under))
    }

    /// Queues a notification in place of any with the same tag. A closing that finds one has nothing left to close.
    pub fn push(&self, payload: Value, time_to_live: Duration) {
        let mut pushes = locked(&self.pushes);
        let before = pushes.len();
        pushes.retain(|(queued, _)| queued["tag"] != payload["tag"]);
        if pushes.len() == before || payload.get("settled").is_none() {
            pushes.push_front((payload, clock::now() + time_to_live.as_millis() as Millis));
            pushes.truncate(MAX_PUSHES);
        }
    }

    /// The oldest notification that is still of use, and for how many seconds.
    pub fn take_push(&self) -> Option<(Value, u64)> {
        let mut pushes = locked(&self.pushes);
        let left =
            |(payload, until): (Value, Millis)| Some((payload, u64::try_from((until - clock::now()) / 1000).ok()?));
        std::iter::from_fn(|| pushes.pop_back()).find_map(left)
    }
}
