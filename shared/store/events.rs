//! Reading events.

use anyhow::Result;
use rusqlite::{Params, params};

use super::Store;
use super::rows::{self, Scan};
use live_model::event::{Body, Event, Page};

const MAX_PAGE_EVENTS: usize = 1000;
/// A page ends with the event that takes it past this size, so even a huge event is served whole.
/// A tool's input of many small values counts as what it takes in memory.
const MAX_PAGE_BYTES: usize = 4 << 20;

impl Store {
    /// One page of events, oldest first. It is empty only when there are none in that direction.
    pub fn events(&self, session: &str, page: Page) -> Result<Vec<Event>> {
        self.events_of_kind(session, page, None)
    }

    /// The same, counting only events of one `kind` if it is given.
    pub fn events_of_kind(&self, session: &str, page: Page, kind: Option<&str>) -> Result<Vec<Event>> {
        let number = self.session_number(session)?;
        let scan = if kind.is_some_and(|kind| kind != "output") { Scan::without_output } else { Scan::of };
        let (scan, count) = match page {
            Page::After(seq) => (scan(rows::ids_after(number, seq)), MAX_PAGE_EVENTS),
            Page::Before { seq, count } => {
                let ids = rows::id(number, 1)..=rows::id(number, seq.saturating_sub(1));
                (Scan { newest_first: true, ..scan(ids) }, count.min(MAX_PAGE_EVENTS))
            }
        };
        let (mut events, mut bytes, newest_first) = (Vec::new(), 0, scan.newest_first);
        self.scan(scan, &mut |stored| {
            if events.len() < count && kind.is_none_or(|kind| kind == stored.form.kind()) {
                bytes += stored.form.text().len();
                if matches!(stored.form.kind(), "tool_call" | "permission_request") {
                    bytes += live_model::json::excess_bytes(stored.form.text().as_bytes());
                }
                events.push(stored.event(session)?);
            }
            Ok(events.len() < count && bytes < MAX_PAGE_BYTES)
        })?;
        if newest_first {
            events.reverse();
        }
        Ok(events)
    }

    /// The events after `seq` that the owner may have to be told of: alerts, needs and the ends of work.
    pub fn news(&self, session: &str, seq: i64) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.scan(Scan::without_output(rows::ids_after(self.session_number(session)?, seq)), &mut |stored| {
            if matches!(stored.form.kind(), "turn_end" | "subagent_end")
                || stored.form.has_json(r#""alert":"#)
                || stored.form.has_json(r#""needs":"#)
            {
                events.extend(Some(stored.event(session)?).filter(|Event { content, .. }| {
                    content.alert
                        || content.needs.is_some()
                        || matches!(content.body, Body::TurnEnd | Body::SubagentEnd { .. })
                }));
            }
            Ok(true)
        })?;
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

    /// The events whose keys a query selects, oldest first.
    pub(super) fn events_in(&self, query: &str, params: impl Params) -> Result<Vec<Event>> {
        let ids = self.all(query, params, |row| row.get::<_, Option<i64>>(0))?;
        self.events_with_ids(ids.into_iter().flatten().collect())
    }

    pub(super) fn events_with_ids(&self, ids: Vec<i64>) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.visit_ids(ids, &mut |session, stored| stored.event(session).map(|event| events.push(event)))?;
        events.sort_by_key(|event| event.at);
        Ok(events)
    }
}
