//! Calls that the gate recorded and Codex never ran: its own rules refused them, or the turn was interrupted.

use std::collections::HashSet;

use super::late::Mark;
use live_capture::{SessionLog, open_calls};
use live_model::call;
use live_model::event::NewEvent;
use live_store::{Change, Store, TRANSCRIPT};

/// The results for those calls, since the rollout has none. Call it once a turn has ended and its rollout is read.
/// `running` gives the ids of the calls that run on, as a command may.
pub fn close(store: &Store, session: &str, running: impl FnOnce() -> HashSet<String>) -> Vec<Change> {
    let log = SessionLog::new(store, session);
    let mut open = open_calls::of::<()>(log, None);
    // A request can outlast its turn, and the call still runs if it is allowed.
    let requests = store.open_requests_of(session).unwrap_or_default();
    let asked: HashSet<&str> = requests.iter().filter_map(|event| Some(event.content.body.request()?.1)).collect();
    open.retain(|call| !asked.contains(call.id.as_str()));
    // A script can outlast its turn too, and a call that is allowed in it takes a moment to start.
    let script_runs = || log.note(TRANSCRIPT).is_some_and(|path| Mark::new(&path).script_left_running().is_some());
    open.retain(|call| !(matches!(store.allow_of(session, &call.id), Ok(Some(_))) && script_runs()));
    if open.is_empty() {
        return Vec::new();
    }
    let running = running();
    let dropped = open.iter().filter(|open| !running.contains(&open.id)).flat_map(|open| {
        // With a key of its own, so that the true result is still stored if one comes.
        let key = Some(format!("unfinished:{}", open.id));
        let result = call::unfinished(&open.id, "Codex did not run it");
        // The gate has stored the result of a call that it denied.
        let is_missing = !result.key.as_ref().is_some_and(|own| log.has_key(own));
        is_missing.then(|| NewEvent { key, ..result }.into()).into_iter().chain([open_calls::close(&open.id)])
    });
    dropped.collect()
}
