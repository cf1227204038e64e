//! Calls that the gate recorded and Codex never ran: its own rules refused them, or the turn was interrupted.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::headless::Run;
use live_model::call;
use live_model::event::Body;
use live_model::json::text_of;

#[derive(Default)]
pub struct Unfinished {
    /// A command can outlast its turn, and then its result is still to come.
    running: HashSet<String>,
    /// How far the log has been looked through.
    seq: i64,
}

impl Unfinished {
    pub fn started(&mut self, item: &Value) {
        self.running.insert(text_of(&item["id"]).into());
    }

    pub fn completed(&mut self, item: &Value) {
        self.running.remove(text_of(&item["id"]));
    }

    /// Gives them a result at the end of a turn, since the rollout has none.
    pub fn close(&mut self, run: &mut Run) {
        let mut open = BTreeSet::new();
        let read = run.store.each_event(&run.launch.session, self.seq, |event| {
            match event.content.body {
                Body::ToolCall { call, .. } if event.content.subagent.is_none() => open.insert(call),
                Body::ToolResult { call, .. } => open.remove(&call),
                _ => false,
            };
            Ok(())
        });
        let Ok(seq) = read else { return };
        self.seq = seq;
        // A request can outlast its turn too, and the call still runs if it is allowed.
        for request in run.store.open_requests_of(&run.launch.session).unwrap_or_default() {
            if let Body::PermissionRequest(asked) = request.content.body {
                open.remove(&asked.call);
            }
        }
        for id in open.iter().filter(|id| !self.running.contains(*id)) {
            run.record(call::result(id, false, "No result: Codex did not run it"));
        }
    }
}
