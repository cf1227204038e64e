//! A session's [`Summary`], stored in its row so that nobody has to fold its events to read it.

use anyhow::Result;
use live_model::clock;
use live_model::summary::Summary;
use live_model::update::Attributes;
use rusqlite::{Row, params};

use super::{Refusal, Store, Tx, json_column};

/// The columns of `sessions` that [`read`] expects at the start of a row.
pub(super) const COLUMNS: &str = "agent, command, cwd, started_at, ended_at, exit_code, last_seq, model,
    input_tokens, output_tokens,
    (SELECT count(*) FROM requests INDEXED BY open_requests WHERE session = number AND answer_event IS NULL),
    title, project, handoff_from, attributes";
pub(super) const COLUMN_COUNT: usize = 15;

pub(super) fn read(row: &Row) -> rusqlite::Result<Summary> {
    Ok(Summary {
        agent: row.get(0)?,
        command: json_column(row, 1)?,
        cwd: row.get(2)?,
        started_at: row.get(3)?,
        ended_at: row.get(4)?,
        exit_code: row.get(5)?,
        last_seq: row.get(6)?,
        model: row.get(7)?,
        input_tokens: row.get(8)?,
        output_tokens: row.get(9)?,
        open_requests: row.get(10)?,
        attributes: Attributes {
            title: row.get(11)?,
            project: row.get(12)?,
            handoff_from: row.get(13)?,
            ..json_column(row, 14)?
        },
    })
}

/// Whether two summaries agree on the columns that most events leave alone.
fn has_same_other_columns(one: &Summary, other: &Summary) -> bool {
    let [one, other] = [one, other].map(|summary| {
        let Summary { agent, command, cwd, started_at, ended_at, exit_code, model, attributes, .. } = summary;
        let Attributes { title, project, handoff_from, .. } = attributes;
        (agent, command, cwd, started_at, ended_at, exit_code, model, title, project, handoff_from)
    });
    one == other
}

pub(super) fn unknown_session(id: &str) -> anyhow::Error {
    Refusal::Unknown(format!("no session matches {id}")).into()
}

impl Store {
    /// It always equals the fold of the session's events.
    pub fn summary(&self, session: &str) -> Result<Summary> {
        Ok(self.summary_and_number(session)?.0)
    }

    pub(super) fn summary_and_number(&self, session: &str) -> Result<(Summary, i64)> {
        let sql = format!("SELECT {COLUMNS}, number FROM sessions WHERE id = ?1");
        self.one(&sql, [session], |row| Ok((read(row)?, row.get(COLUMN_COUNT)?)))?
            .ok_or_else(|| unknown_session(session))
    }
}

impl Tx<'_> {
    /// Replaces the stored summary `old`. Unless the new events are news, the session keeps its `updated_at`,
    /// and does not become unread.
    pub(super) fn save_summary(&self, number: i64, old: Summary, new: &Summary, is_news: bool) -> Result<()> {
        if !is_news {
            self.run(
                "UPDATE sessions SET seen_seq = ?2 WHERE number = ?1 AND seen_seq = last_seq",
                [number, new.last_seq],
            )?;
        }
        let attributes = &new.attributes;
        let changed = (*attributes != old.attributes).then(|| serde_json::to_string(attributes)).transpose()?;
        self.run(
            "UPDATE sessions SET last_seq = ?2, updated_at = coalesce(?3, updated_at),
                attributes = coalesce(?4, attributes), input_tokens = ?5, output_tokens = ?6 WHERE number = ?1",
            params![number, new.last_seq, is_news.then(clock::now), changed, new.input_tokens, new.output_tokens],
        )?;
        // Setting an indexed column costs a hook more than all else here, even with the same value.
        if has_same_other_columns(new, &old) {
            return Ok(());
        }
        self.run(
            "UPDATE sessions SET agent = ?2, command = ?3, cwd = ?4, started_at = ?5, ended_at = ?6, exit_code = ?7,
                model = ?8, title = ?9, project = ?10, handoff_from = ?11 WHERE number = ?1",
            params![
                number,
                new.agent,
                serde_json::to_string(&new.command)?,
                new.cwd,
                new.started_at,
                new.ended_at,
                new.exit_code,
                new.model,
                attributes.title,
                attributes.project,
                attributes.handoff_from,
            ],
        )
        .map(drop)
    }
}
