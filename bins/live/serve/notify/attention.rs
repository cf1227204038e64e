//! Whether the owner is at a session, and whether they have been told of something already.

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_store::Store;
use live_terminal::Terminal;

use crate::serve::app::App;

/// While the owner is at a session, a notification is delayed this long.
/// A key press within the same time counts as being there.
pub const HOLD: Millis = 15_000;

/// Whether the owner has the session's page on screen, or is typing in its terminal.
pub fn is_attended(app: &App, session: &str) -> bool {
    let screen = || Terminal::of(&app.home, session)?.screen();
    app.presence.is_on_owners_screen(session) || screen().is_ok_and(|screen| clock::now() - screen.last_key_at < HOLD)
}

/// A mark in the log that the owner has been told, so that a server that restarts says nothing twice.
pub struct Told<'a> {
    session: &'a str,
    note: String,
}

impl<'a> Told<'a> {
    pub fn of_event(session: &'a str, seq: i64) -> Self {
        Self { session, note: format!("notified:{seq}") }
    }

    /// A request that has been extended gets another reminder.
    pub fn of_deadline(session: &'a str, seq: i64, expires_at: Millis) -> Self {
        Self { session, note: format!("run:reminded:{seq}:{expires_at}") }
    }

    pub fn is_set(&self, store: &Store) -> Result<bool> {
        Ok(store.note(self.session, &self.note)?.is_some())
    }

    pub fn set_all(store: &Store, marks: impl IntoIterator<Item = Self>) -> Result<()> {
        store.write(|tx| marks.into_iter().try_for_each(|mark| tx.set_note(mark.session, &mark.note, Some(""))))
    }
}
