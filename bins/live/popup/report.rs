//! How a popup ended. tmux returns no result, so the popup writes one to a file for the watcher.

use std::path::PathBuf;

use live_os::home::Home;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// The `seq` of the newest request that was open when the person closed the popup.
    pub dismissed: Option<i64>,
    /// The person is to be told that those requests still wait.
    pub remind: bool,
    /// The recall key was pressed while they were told.
    pub recalled: bool,
    /// Text for the draft, held back because the agent's own prompt would have taken it as an answer.
    pub held: String,
    pub error: Option<String>,
}

impl Report {
    fn path(home: &Home, session: &str) -> PathBuf {
        home.session_dir(session).join("popup.json")
    }

    /// Errors are ignored: after the session has ended, its folder and its watcher are gone.
    pub fn save(&self, home: &Home, session: &str) {
        let _ = serde_json::to_vec(self).map(|json| std::fs::write(Self::path(home, session), json));
    }

    pub fn take(home: &Home, session: &str) -> Option<Self> {
        let json = std::fs::read(Self::path(home, session)).ok()?;
        let _ = std::fs::remove_file(Self::path(home, session));
        serde_json::from_slice(&json).ok()
    }
}
