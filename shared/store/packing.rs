//! Turning the rows of single events into packs, and giving the space back.
//!
//! A hook only ever adds a row. The keeper packs its session when that ends, and the server packs the rest: long
//! sessions as they grow, those whose keeper died, and logs from earlier formats. Each step is one short transaction,
//! and is compressed before that begins.

use std::time::Instant;

use anyhow::Result;

use super::pack::{Builder, Form, MAX_EVENT_BYTES, Pack};
use super::{Store, rows};

/// One transaction replaces about this much, which takes some milliseconds.
const STEP_BYTES: usize = 512 << 10;
const STEP_PAGES: i64 = 500;
/// A running session is looked at once it has this many new events.
const RUNNING_EVENTS: i64 = 200;
/// New events soon fill this many free pages again.
const SPARE_PAGES: i64 = 1000;

impl Store {
    /// Packs what can be packed in all sessions, and shrinks the file.
    pub fn compact(&self) -> Result<()> {
        self.erase_old_index(&mut |_, _| {})?;
        let sql = "SELECT number FROM sessions WHERE last_seq - packed_seq >= iif(ended_at IS NULL, ?1, 1)";
        for number in self.all(sql, [RUNNING_EVENTS], |row| row.get(0))? {
            while self.pack_step(number)? {}
        }
        if self.free_pages()? > SPARE_PAGES {
            self.release_free_pages(&mut |_, _| {})?;
        }
        Ok(())
    }

    /// Packs one session, but starts no step after `deadline`.
    pub fn pack_session(&self, session: &str, deadline: Instant) -> Result<()> {
        let number = self.session_number(session)?;
        while Instant::now() < deadline && self.pack_step(number)? {}
        Ok(())
    }

    /// Says whether another step may find more.
    fn pack_step(&self, number: i64) -> Result<bool> {
        let Some(step) = self.snapshot(|store| store.plan_step(number))? else { return Ok(false) };
        self.write_step(|tx| {
            // Another process may have been faster, or the session deleted.
            let advance = "UPDATE sessions SET packed_seq = ?3 WHERE number = ?1 AND packed_seq = ?2";
            if tx.run(advance, [number, step.after, step.last_id & rows::MAX_SEQ])? == 0 {
                return Ok(false);
            }
            for pack in &step.packs {
                tx.run("DELETE FROM events WHERE id > ?1 AND id <= ?2", [pack.last_id - pack.count, pack.last_id])?;
                tx.insert_pack(pack)?;
            }
            Ok(step.has_more)
        })
    }

    fn plan_step(&self, number: i64) -> Result<Option<Step>> {
        let sql = "SELECT packed_seq, ended_at NOT NULL FROM sessions WHERE number = ?1";
        let Some((after, has_ended)) = self.one(sql, [number], |row| row.try_into())? else { return Ok(None) };
        let sql = "SELECT id, at, iif(filter IS NULL AND octet_length(content) <= ?3, content, NULL) FROM events
            WHERE id BETWEEN ?1 AND ?2 ORDER BY id";
        let (first, last) = rows::ids_after(number, after).into_inner();
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query([first, last, MAX_EVENT_BYTES as i64])?;
        let mut step = Step { after, last_id: first - 1, packs: Vec::new(), has_more: false };
        let (mut builder, mut previous, mut bytes) = (Builder::default(), first - 1, 0);
        while !step.has_more
            && let Some(row) = rows.next()?
        {
            let id: i64 = row.get(0)?;
            // A row that cannot be read stays as it is.
            let json = row.get_ref(2)?.as_str().ok().filter(|json| id == previous + 1 && !json.contains('\n'));
            match json.and_then(|json| Some((json, Form::Json(json).parse().ok()?))) {
                Some((json, content)) => {
                    builder.add_stored(row.get(1)?, json, content);
                    bytes += json.len();
                    if builder.is_full() {
                        step.close(&mut builder, id);
                    }
                }
                None => {
                    step.close(&mut builder, previous);
                    step.last_id = id;
                }
            }
            step.has_more = builder.count == 0 && bytes >= STEP_BYTES;
            previous = id;
        }
        // A running session's last pack waits until it is full.
        if has_ended {
            step.close(&mut builder, previous);
        }
        Ok((step.last_id >= first).then_some(step))
    }

    /// Erases what is left of the search index of formats 1 to 3.
    pub(super) fn erase_old_index(&self, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
        let exists = |store: &Store| -> Result<bool> {
            Ok(store.one("SELECT 1 FROM sqlite_schema WHERE name = 'old_search_index'", [], |_| Ok(()))?.is_some())
        };
        let count = |store: &Store| match exists(store)? {
            true => store.one("SELECT count(*) FROM old_search_index", [], |row| row.get::<_, u32>(0)),
            false => Ok(None),
        };
        let Some(total) = self.snapshot(count)? else { return Ok(()) };
        // A row is about a page.
        let sql = "DELETE FROM old_search_index WHERE id IN (SELECT id FROM old_search_index LIMIT ?1)";
        let mut done = 0;
        while let erased @ 1.. = self.write_step(|tx| if exists(tx)? { tx.run(sql, [STEP_PAGES]) } else { Ok(0) })? {
            done += erased as u64;
            progress(done, total.into());
        }
        self.write(|tx| tx.run("DROP TABLE IF EXISTS old_search_index", [])).map(drop)
    }

    fn free_pages(&self) -> Result<i64> {
        Ok(self.connection.pragma_query_value(None, "freelist_count", |row| row.get(0))?)
    }

    /// Moves the last pages of the file into the free ones. The file shrinks at the next checkpoint.
    pub(super) fn release_free_pages(&self, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
        let (vacuum, total) = (format!("PRAGMA incremental_vacuum({STEP_PAGES})"), self.free_pages()? as u64);
        let mut done = 0;
        while let moved @ 1.. = self.write_step(|tx| tx.all(&vacuum, [], |_| Ok(())))?.len() {
            done += moved as u64;
            progress(done, total);
        }
        self.one("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(())).map(drop)
    }
}

struct Step {
    /// The session's `packed_seq` before the step.
    after: i64,
    /// The key of the last event that the step deals with.
    last_id: i64,
    packs: Vec<Pack>,
    has_more: bool,
}

impl Step {
    fn close(&mut self, builder: &mut Builder, last_id: i64) {
        if builder.count > 0 {
            self.packs.push(builder.finish(last_id));
            self.last_id = last_id;
        }
    }
}
