//! What Claude says of itself in its file of running sessions. It fills the gaps between hooks.

use std::time::Duration;

use serde::Deserialize;

use live_capture::claude::notes::STATUS_FILE;
use live_model::clock::{self, Millis};
use live_session::keeper::Context;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Idle,
    Busy,
    /// One of its dialogs is open.
    Waiting,
}

#[derive(Deserialize)]
pub struct Report {
    pub status: Status,
    #[serde(rename = "statusUpdatedAt")]
    pub since: Millis,
}

impl Report {
    pub fn has_been(&self, status: Status, duration: Duration) -> bool {
        self.status == status && clock::now() - self.since > duration.as_millis() as Millis
    }
}

pub fn read(context: &Context) -> Option<Report> {
    serde_json::from_slice(&std::fs::read(context.note(STATUS_FILE).ok()??).ok()?).ok()
}
