//! Calls that the gate recorded and Codex never ran: its own rules refused them, or the turn was interrupted.

use std::collections::HashSet;

use serde_json::Value;

use crate::headless::Run;
use live_capture::{SessionLog, open_calls};
use live_model::json::text_of;

#[derive(Default)]
pub struct Unfinished {
    /// A command can outlast its turn, and then its result is still to come.
    running: HashSet<String>,
}

impl Unfinished {
    pub fn started(&mut self, item: &Value) {
        self.running.insert(text_of(&item["id"]).into());
    }

    pub fn completed(&mut self, item: &Value) {
        self.running.remove(text_of(&item["id"]));
    }

    /// Gives the calls that never ran a result at the end of a turn, since the rollout has none.
    pub fn close(&mut self, run: &mut Run) {
        let (store, session) = (&run.store, &run.launch.session);
        let mut open = open_calls::of::<()>(SessionLog::new(store, session), None);
        // A request can outlast its turn too, and the call still runs if it is allowed.
        let requests = store.open_requests_of(session).unwrap_or_default();
        let asked: HashSet<&str> = requests.iter().filter_map(|event| Some(event.content.body.request()?.1)).collect();
        open.retain(|call| !self.running.contains(&call.id) && !asked.contains(call.id.as_str()));
        open.iter().flat_map(|call| call.abandon("Codex did not run it")).for_each(|change| run.record(change));
    }
}
