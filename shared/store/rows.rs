//! Reading the `events` table, in which a row holds one event or a pack of them.

use std::ops::RangeInclusive;

use anyhow::Result;
use live_model::clock::Millis;
use live_model::event::Event;
use rusqlite::Row;

use super::Store;
use super::pack::{self, Form};

const SEQ_BITS: u32 = 32;
pub(super) const MAX_SEQ: i64 = (1 << SEQ_BITS) - 1;

/// An event's key in the `events` table.
pub(super) fn id(session_number: i64, seq: i64) -> i64 {
    session_number << SEQ_BITS | seq.clamp(0, MAX_SEQ)
}

/// The keys of a session's events after `seq`.
pub(super) fn ids_after(session_number: i64, seq: i64) -> RangeInclusive<i64> {
    id(session_number, seq.saturating_add(1))..=id(session_number, MAX_SEQ)
}

/// An event that has not been parsed.
pub(super) struct Stored<'a> {
    pub id: i64,
    pub at: Millis,
    pub form: Form<'a>,
}

impl Stored<'_> {
    pub fn seq(&self) -> i64 {
        self.id & MAX_SEQ
    }

    pub fn event(&self, session: &str) -> Result<Event> {
        Ok(Event { session: session.into(), seq: self.seq(), at: self.at, content: self.form.parse()? })
    }
}

/// Gets each event in turn, and says whether to go on.
pub(super) type Visit<'a> = &'a mut dyn FnMut(Stored) -> Result<bool>;

/// Which events to read, and how.
pub(super) struct Scan<'a> {
    /// Keys of one session.
    pub ids: RangeInclusive<i64>,
    pub newest_first: bool,
    /// Gets a pack's filter, and says whether to open the pack.
    pub opens: &'a dyn Fn(&[u8]) -> bool,
    /// Gets the lines of a pack that was opened, and says whether to visit its events.
    pub reads: &'a dyn Fn(&str) -> bool,
    /// The visitor has no use for `output` events, so a pack of nothing else may be left out.
    pub skips_output: bool,
}

impl Scan<'_> {
    pub fn of(ids: RangeInclusive<i64>) -> Self {
        Self { ids, newest_first: false, opens: &|_| true, reads: &|_| true, skips_output: false }
    }

    pub fn without_output(ids: RangeInclusive<i64>) -> Self {
        Self { skips_output: true, ..Self::of(ids) }
    }
}

impl Store {
    pub(super) fn scan(&self, scan: Scan, visit: Visit) -> Result<()> {
        let (first, mut last) = scan.ids.clone().into_inner();
        let sql = if scan.newest_first {
            "SELECT id, at, content, filter FROM events WHERE id BETWEEN ?1 AND
                coalesce((SELECT min(id) FROM events WHERE id BETWEEN ?2 AND ?2 | 0xffffffff), ?2) ORDER BY id DESC"
        } else {
            // The pack that holds the last event may have a later key.
            last |= MAX_SEQ;
            "SELECT id, at, content, filter FROM events WHERE id BETWEEN ?1 AND ?2 ORDER BY id"
        };
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query([first, last])?;
        while let Some(row) = rows.next()?
            && self.visit_row(row, &scan, visit)?
            && (scan.newest_first || row.get::<_, i64>(0)? < *scan.ids.end())
        {}
        Ok(())
    }

    /// Visits the events with these keys, in the order of their keys, and gives each one's session.
    pub(super) fn visit_ids(&self, mut ids: Vec<i64>, visit: &mut dyn FnMut(&str, Stored) -> Result<()>) -> Result<()> {
        let sql = "SELECT events.id, at, content, filter, sessions.id FROM events
            CROSS JOIN sessions ON number = events.id >> 32 WHERE events.id >= ?1 ORDER BY events.id LIMIT 1";
        ids.sort();
        let mut rest = &ids[..];
        while let [first, ..] = rest {
            let mut statement = self.connection.prepare_cached(sql)?;
            let mut rows = statement.query([first])?;
            let Some(row) = rows.next()? else { break };
            let (last, session): (i64, String) = (row.get(0)?, row.get(4)?);
            self.visit_row(row, &Scan::of(*first..=last), &mut |stored| match rest.binary_search(&stored.id) {
                Ok(_) => visit(&session, stored).map(|()| true),
                Err(_) => Ok(true),
            })?;
            rest = &rest[rest.partition_point(|id| *id <= last)..];
        }
        Ok(())
    }

    /// `row` starts with `id`, `at`, `content` and `filter`. Returns whether to go on.
    fn visit_row(&self, row: &Row, scan: &Scan, visit: Visit) -> Result<bool> {
        let (id, at) = (row.get(0)?, row.get(1)?);
        let Some(filter) = row.get_ref(3)?.as_blob_or_null()? else {
            return Ok(
                !scan.ids.contains(&id) || visit(Stored { id, at, form: Form::Json(row.get_ref(2)?.as_str()?) })?
            );
        };
        if !(scan.opens)(filter) || scan.skips_output && row.get_ref(2)?.as_str()? == pack::ONLY_LINES {
            return Ok(true);
        }
        // The caller's statement is still open, so this one sees the same snapshot.
        let mut statement = self.connection.prepare_cached("SELECT pack FROM events WHERE id = ?1")?;
        let lines = statement.query_row([id], |row| Ok(pack::decompress(row.get_ref(0)?.as_blob()?)))??;
        if !(scan.reads)(&lines) {
            return Ok(true);
        }
        let events = pack::split(&lines, at)?;
        let count = events.len();
        for step in 0..count {
            let index = if scan.newest_first { count - 1 - step } else { step };
            let ((at, form), id) = (events[index], id - (count - 1 - index) as i64);
            if scan.ids.contains(&id) && !visit(Stored { id, at, form })? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
