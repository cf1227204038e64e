//! Reading events.

use anyhow::Result;
use rusqlite::{Params, params};

use super::{Store, json_column};
use live_model::event::{Event, Page};

const SEQ_BITS: u32 = 32;
const MAX_SEQ: i64 = (1 << SEQ_BITS) - 1;
const MAX_PAGE_EVENTS: usize = 1000;
/// A page ends with the event that takes it past this size, so even a huge event is served whole.
const MAX_PAGE_BYTES: usize = 4 << 20;

/// An event's key in the `events` table.
pub(super) fn id(session_number: i64, seq: i64) -> i64 {
    session_number << SEQ_BITS | seq.clamp(0, MAX_SEQ)
}

/// The `seq` in an event's key.
pub(super) fn seq(id: i64) -> i64 {
    id & MAX_SEQ
}

impl Store {
    /// One page of events, oldest first. It is empty only when there are none in that direction.
    pub fn events(&self, session: &str, page: Page) -> Result<Vec<Event>> {
        self.events_of_kind(session, page, None)
    }

    /// The same, counting only events of one `kind` if it is given.
    pub fn events_of_kind(&self, session: &str, page: Page, kind: Option<&str>) -> Result<Vec<Event>> {
        let number = self.session_number(session)?;
        let (after, before, order, count) = match page {
            Page::After(seq) => (seq, MAX_SEQ, "ASC", MAX_PAGE_EVENTS),
            Page::Before { seq, count } => (0, seq, "DESC", count.min(MAX_PAGE_EVENTS)),
        };
        let sql = format!(
            "SELECT id, at, content FROM events WHERE id > ?1 AND id < ?2
             AND (?3 IS NULL OR content ->> 'kind' = ?3) ORDER BY id {order}"
        );
        let mut statement = self.connection.prepare_cached(&sql)?;
        let mut rows = statement.query(params![id(number, after), id(number, before), kind])?;
        let (mut events, mut bytes) = (Vec::new(), 0);
        while events.len() < count && bytes < MAX_PAGE_BYTES {
            let Some(row) = rows.next()? else { break };
            bytes += row.get_ref(2)?.as_bytes()?.len();
            let seq = row.get::<_, i64>(0)? & MAX_SEQ;
            events.push(Event { session: session.to_owned(), seq, at: row.get(1)?, content: json_column(row, 2)? });
        }
        events.sort_by_key(|event| event.seq);
        Ok(events)
    }

    /// The events after `seq` that the owner may have to be told of: alerts, needs and the ends of work.
    pub fn news(&self, session: &str, seq: i64) -> Result<Vec<Event>> {
        let number = self.session_number(session)?;
        let sql = "SELECT id FROM events WHERE id > ?1 AND id < ?2
            AND (content ->> 'kind' IN ('turn_end', 'subagent_end') OR content ->> 'alert'
                OR content ->> 'needs' IS NOT NULL)";
        let mut events = self.events_in(sql, [id(number, seq), id(number, MAX_SEQ)])?;
        events.sort_by_key(|event| event.seq);
        Ok(events)
    }

    /// Passes every event after `seq` to `each`, a page at a time, and returns the last `seq` seen.
    pub fn each_event(&self, session: &str, mut seq: i64, mut each: impl FnMut(Event) -> Result<()>) -> Result<i64> {
        loop {
            let page = self.events(session, Page::After(seq))?;
            let Some(last) = page.last() else { return Ok(seq) };
            seq = last.seq;
            page.into_iter().try_for_each(&mut each)?;
        }
    }

    /// Whether an event with this key is stored.
    pub fn has_key(&self, session: &str, key: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM event_keys WHERE session = ?1 AND key = ?2";
        Ok(self.one(sql, params![self.session_number(session)?, key], |_| Ok(()))?.is_some())
    }

    /// The events whose keys a subquery selects, oldest first.
    pub(super) fn events_in(&self, subquery: &str, params: impl Params) -> Result<Vec<Event>> {
        let sql = format!(
            "SELECT sessions.id, events.id, at, content FROM events JOIN sessions ON number = events.id >> {SEQ_BITS}
             WHERE events.id IN ({subquery}) ORDER BY at, events.id"
        );
        self.all(&sql, params, |row| {
            let seq = row.get::<_, i64>(1)? & MAX_SEQ;
            Ok(Event { session: row.get(0)?, seq, at: row.get(2)?, content: json_column(row, 3)? })
        })
    }
}
