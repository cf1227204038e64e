//! The events that tell where turns and tool calls begin and end, without their text.

use anyhow::Result;
use live_model::clock::Millis;

use super::{Store, events};

pub struct Mark {
    pub seq: i64,
    pub at: Millis,
    pub kind: String,
    pub is_main_agent: bool,
    pub call: Option<String>,
    /// The file of a `file_diff`.
    pub path: Option<String>,
    /// The event's update sets `working` to false.
    pub stops_work: bool,
}

impl Store {
    /// The marks after `seq`, oldest first.
    pub fn marks(&self, session: &str, seq: i64) -> Result<Vec<Mark>> {
        let number = self.session_number(session)?;
        // Terminal rows are most of a log, so they are skipped without being parsed.
        let sql = "SELECT id, at, content ->> 'kind', content ->> 'subagent' IS NULL, content ->> 'call',
                content ->> 'path', content ->> '$.update.working' IS 0
            FROM events WHERE id > ?1 AND id < ?2 AND content NOT GLOB '{\"kind\":\"output\"*'
            AND (content ->> '$.update.working' IS 0 OR content ->> 'kind' IN
                ('prompt', 'message_delivered', 'turn_end', 'session_end', 'tool_call', 'tool_result', 'file_diff'))
            ORDER BY id";
        self.all(sql, [events::id(number, seq), events::id(number + 1, 0)], |row| {
            Ok(Mark {
                seq: events::seq(row.get(0)?),
                at: row.get(1)?,
                kind: row.get(2)?,
                is_main_agent: row.get(3)?,
                call: row.get(4)?,
                path: row.get(5)?,
                stops_work: row.get(6)?,
            })
        })
    }
}
