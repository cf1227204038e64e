//! Events that neither the log nor the spool could take.
//!
//! A full disk still has room for an empty file, so such a file marks the session. The next write that succeeds
//! turns it into a notice.

use std::fs;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use live_model::event::NewEvent;
use live_model::text;
use live_os::doorbell;
use live_os::home::Home;

use super::{Store, Tx};

pub const LOSING_EVENTS: &str = "events are not being recorded: the disk is full, or live's folder cannot be written";
const GAP: &str = "Events are missing here: the disk was full, or live's folder could not be written";
const PREFIX: &str = "lost-";

/// The name is a digest, because a hook's session id may be any text.
fn marker(home: &Home, session: &str) -> PathBuf {
    home.join(format!("{PREFIX}{}", &text::digest(session)[..16]))
}

pub(super) fn note_loss(home: &Home, session: &str) {
    if fs::File::create_new(marker(home, session)).is_ok() {
        doorbell::ring(home, [session]);
    }
}

impl Store {
    /// Whether the session has lost events, and its log does not say so yet.
    pub fn is_losing_events(&self, session: &str) -> bool {
        marker(&self.home, session).exists()
    }

    /// How many sessions that is true of.
    pub fn count_losing_events(&self) -> usize {
        let files = fs::read_dir(self.home.path()).into_iter().flatten().flatten();
        files.filter(|file| file.file_name().to_string_lossy().starts_with(PREFIX)).count()
    }
}

impl Tx<'_> {
    /// Adds the notice for the events that a session has lost, if there are any.
    pub(super) fn mark_gap(&self, session: &str) -> Result<()> {
        let path = marker(&self.home, session);
        let Ok(since) = path.metadata().and_then(|found| found.modified()) else { return Ok(()) };
        if self.find_session_number(session)?.is_some() {
            let key = format!("lost:{}", since.duration_since(UNIX_EPOCH)?.as_nanos());
            self.append(session, [NewEvent::alert(GAP).once(key)])?;
        }
        self.imported.borrow_mut().insert(path);
        Ok(())
    }
}
