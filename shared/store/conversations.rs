//! Which conversations a session has recorded, and the divider between two of them.

use std::collections::HashMap;

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::event::NewEvent;

use super::writer::Writer;
use super::{CONVERSATION, Change, Session, Store};

/// A note named by this and a conversation's id marks one that the session has moved on from.
const LEFT: &str = "left_conversation:";
/// The time at which earlier turns were last copied into the session.
const IMPORTED_AT: &str = "imported_at";

impl Change {
    /// Goes before the new conversation's id is noted, and takes the place of the usual divider.
    pub fn conversation_cleared() -> [Self; 2] {
        [Self::forget(CONVERSATION), NewEvent::notice("The conversation was cleared").into()]
    }

    /// Goes with turns that are copied from an agent's files, so that nobody is notified of them.
    pub fn imported() -> Self {
        Self::note(IMPORTED_AT, clock::now().to_string())
    }
}

impl Store {
    /// Events from before this time are history, however recently they were stored.
    pub fn imported_at(&self, session: &str) -> Result<Millis> {
        Ok(self.note(session, IMPORTED_AT)?.and_then(|at| at.parse().ok()).unwrap_or_default())
    }

    /// The newest session that is in this conversation of an agent, or else the newest ended one that has been.
    pub fn session_of_conversation(&self, conversation: &str) -> Result<Option<Session>> {
        self.sessions_by_conversation()?.get(conversation).map(|id| self.session(id)).transpose()
    }

    /// The id of that session for every conversation. It reads all notes once, so use it for a list.
    pub fn sessions_by_conversation(&self) -> Result<HashMap<String, String>> {
        // Of two rows for one conversation, the later one stays.
        let sql = "SELECT iif(name = ?1, value, substr(name, length(?2) + 1)), id FROM notes CROSS JOIN sessions
            ON session = number WHERE (name = ?1 OR name GLOB ?2 || '*') AND (name = ?1 OR ended_at NOT NULL)
            ORDER BY name = ?1, number";
        Ok(self.all(sql, [CONVERSATION, LEFT], |row| row.try_into())?.into_iter().collect())
    }

    pub fn has_left_a_conversation(&self, session: &str) -> Result<bool> {
        Ok(!self.notes(session, LEFT)?.is_empty())
    }

    pub fn has_recorded_conversation(&self, session: &str, conversation: &str) -> Result<bool> {
        let is_current = self.note(session, CONVERSATION)?.as_deref() == Some(conversation);
        Ok(is_current || self.note(session, &format!("{LEFT}{conversation}"))?.is_some())
    }
}

impl Writer<'_> {
    /// Call this before the `CONVERSATION` note is set to `next`.
    pub(super) fn leave_conversation(&mut self, next: Option<&str>) -> Result<()> {
        let Some(left) = self.tx.note(self.session, CONVERSATION)?.filter(|left| Some(left.as_str()) != next) else {
            return Ok(());
        };
        self.tx.set_note(self.session, &format!("{LEFT}{left}"), Some(""))?;
        let attributes = self.attributes();
        (attributes.context, attributes.cost, attributes.tasks) = (None, None, Vec::new());
        next.map_or(Ok(()), |_| self.append(&NewEvent::notice("Switched to another conversation")))
    }
}
