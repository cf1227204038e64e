//! Keeping the tables that index the events in step with them.

use anyhow::Result;
use rusqlite::{ToSql, params};

use super::Tx;
use super::sessions::TITLE_CHARS;
use live_model::clock::Millis;
use live_model::event::{Body, Content};
use live_model::text;

impl Tx<'_> {
    /// Brings the other tables in step with an event, and says whether it is news: a second answer,
    /// a repeated message or an unchanged model is not, and is not stored.
    pub(super) fn summarise(
        &self,
        session: &str,
        number: i64,
        event: i64,
        at: Millis,
        content: &Content,
    ) -> Result<bool> {
        let changed = |sql: &str, params: &[&dyn ToSql]| Ok(self.run(sql, params)? == 1);
        let main_agent = content.subagent.is_none();
        match &content.body {
            Body::SessionEnd { exit_code } => changed(
                "UPDATE sessions SET ended_at = ?2, exit_code = ?3, working = 0 WHERE number = ?1",
                params![number, at, exit_code],
            ),
            Body::Prompt { text } if main_agent => changed(
                "UPDATE sessions SET working = 1, title = coalesce(title, nullif(?2, '')) WHERE number = ?1",
                params![number, text::one_line(text, TITLE_CHARS)],
            ),
            Body::Reply { .. } if main_agent => self.set_note(session, super::STREAMING, None).map(|()| true),
            Body::TurnEnd if main_agent => {
                changed("UPDATE sessions SET working = 0 WHERE number = ?1", params![number])
            }
            Body::Model { model } => {
                changed("UPDATE sessions SET model = ?2 WHERE number = ?1 AND model IS NOT ?2", params![number, model])
            }
            Body::Usage { input_tokens, output_tokens } => changed(
                "UPDATE sessions SET input_tokens = CAST(input_tokens + ?2 AS INTEGER),
                    output_tokens = CAST(output_tokens + ?3 AS INTEGER) WHERE number = ?1",
                params![number, input_tokens, output_tokens],
            ),
            Body::PermissionAnswer(answer) => changed(
                "UPDATE requests SET answer_event = ?3 WHERE id = ?1 AND session = ?2 AND answer_event IS NULL",
                params![answer.request, number, event],
            ),
            Body::Message { message, .. } => {
                changed("INSERT OR IGNORE INTO messages VALUES (?1, ?2, ?3, 'queued')", params![number, message, event])
            }
            Body::MessageDelivered { message }
            | Body::MessageFailed { message, .. }
            | Body::MessageWithdrawn { message } => changed(
                "UPDATE messages SET state = 'closed' WHERE session = ?1 AND id = ?2 AND state != 'closed'",
                params![number, message],
            ),
            body => match body.request() {
                Some((request, call)) => {
                    changed("INSERT INTO requests VALUES (?1, ?2, ?3, ?4, NULL)", params![request, number, call, event])
                }
                None => Ok(true),
            },
        }
    }
}
