//! Notes: key-value state that belongs to a session but is not part of its history.

use anyhow::Result;
use rusqlite::params;

use super::{STREAMING, Store, Tx};
use live_model::event::{Body, NewEvent};

/// The agent's own id for the conversation, by which it resumes.
pub const CONVERSATION: &str = "conversation";
/// The file in which the agent keeps the conversation.
pub const TRANSCRIPT: &str = "transcript";
/// The process that runs the agent's tools, where that is a server beside the agent's own process.
pub const TOOL_HOST: &str = "run:tool_host";
/// Marks a session that was launched with no gate, but has one from the user's drop-in hooks or for their patterns.
pub const GATED_BY_DROP_IN: &str = "run:gated_by_drop_in";
/// Notes whose name starts with this hold what the agent is told when its next turn starts, such as an undo.
pub const FOR_NEXT_TURN: &str = "next_turn:";
/// Notes whose name starts with this are about one process of the agent, and are removed when the session ends.
const FOR_ONE_RUN: &str = "run:";

impl Store {
    /// The id in a session's [`TOOL_HOST`] note.
    pub fn tool_host(&self, session: &str) -> Result<Option<i32>> {
        Ok(self.note(session, TOOL_HOST)?.and_then(|id| id.parse().ok()))
    }

    pub fn note(&self, session: &str, name: &str) -> Result<Option<String>> {
        let sql = "SELECT value FROM notes JOIN sessions ON session = number WHERE id = ?1 AND name = ?2";
        self.one(sql, [session, name], |row| row.get(0))
    }

    /// The names and values of the notes whose name starts with `prefix`, by name.
    pub fn notes(&self, session: &str, prefix: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT name, value FROM notes JOIN sessions ON session = number
            WHERE id = ?1 AND name >= ?2 AND name < ?2 || char(0x10ffff) ORDER BY name";
        self.all(sql, [session, prefix], |row| row.try_into())
    }
}

impl Tx<'_> {
    pub fn set_note(&self, session: &str, name: &str, value: Option<&str>) -> Result<()> {
        let number = self.session_number(session)?;
        let changed = match value {
            Some(value) => self.run(
                "INSERT INTO notes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?3 WHERE value != ?3",
                params![number, name, value],
            )?,
            None => self.run("DELETE FROM notes WHERE session = ?1 AND name = ?2", params![number, name])?,
        };
        if changed > 0 {
            self.touch(session);
        }
        Ok(())
    }

    pub(super) fn forget_run_notes(&self, session: &str) -> Result<()> {
        self.notes(session, FOR_ONE_RUN)?.iter().try_for_each(|(name, _)| self.set_note(session, name, None))
    }

    /// Stores a reply that was cut off while it streamed.
    pub fn keep_streamed_reply(&self, session: &str) -> Result<()> {
        self.append(session, self.streamed_reply(session)?)
    }

    pub(super) fn streamed_reply(&self, session: &str) -> Result<Option<NewEvent>> {
        Ok(self.note(session, STREAMING)?.map(|text| NewEvent::new(Body::Reply { text })))
    }
}
