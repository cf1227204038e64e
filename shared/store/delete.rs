//! Deleting sessions so that their text is gone from the disk, and their space given back.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{BUSY_TIMEOUT, Refusal, State, Store, Tx, rows, schema};
use live_model::text;
use live_os::{env, suspend};

/// The size of one transaction, small enough that running sessions never wait long.
const STEP_ROWS: i64 = 2000;
const STEP_BYTES: i64 = 2 << 20;

/// The tables that can hold many rows of one session, each with the column that tells those rows apart.
const LARGE_TABLES: [(&str, &str); 4] =
    [("event_keys", "key"), ("requests", "id"), ("messages", "id"), ("notes", "name")];

/// A part of a deletion that can take long.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Erasing,
    ErasingOldIndex,
    Shrinking,
}

/// Gets a stage, how much of it is done, and how much there is.
type Progress<'a> = &'a mut dyn FnMut(Stage, u64, u64);

impl Store {
    /// Deletes ended sessions with their events, session rules and attachments.
    /// If one is still running, none is deleted. It also finishes a deletion that was cut short.
    pub fn delete_sessions(&self, ids: &[String], progress: Progress) -> Result<()> {
        // Deleting needs a little room, and must work on a full log.
        schema::limit_size(&self.connection, u32::MAX)?;
        let deleted = self.delete(ids, progress);
        schema::limit_size(&self.connection, env::max_log_mib()?).and(deleted)
    }

    fn delete(&self, ids: &[String], progress: Progress) -> Result<()> {
        // The spool may hold a session's end, and text that must not stay on disk.
        ids.iter().try_for_each(|id| self.add_spooled_of(id).map(drop))?;
        // While the log was full, nobody could end a session whose keeper died.
        self.reap()?;
        // Cascading would erase every row of the sessions in this one transaction.
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let unlisted = self.unlist(ids);
        self.connection.pragma_update(None, "foreign_keys", true)?;
        unlisted?;
        let waiting: Vec<(i64, String)> = self.all("SELECT number, id FROM deletions", [], |row| row.try_into())?;
        if waiting.is_empty() {
            return Ok(());
        }
        let sql =
            "SELECT count(*) FROM deletions CROSS JOIN events ON events.id BETWEEN number << 32 AND number << 32 | ?1";
        let total: i64 = self.one(sql, [rows::MAX_SEQ], |row| row.get(0))?.unwrap_or(0);
        let mut done = 0;
        for (number, id) in &waiting {
            self.erase(*number, id, &mut |rows| {
                done += rows as u64;
                progress(Stage::Erasing, done, total as u64);
            })?;
        }
        self.erase_old_index(&mut |done, total| progress(Stage::ErasingOldIndex, done, total))?;
        self.write(|tx| {
            waiting
                .iter()
                .try_for_each(|(number, _)| tx.run("DELETE FROM deletions WHERE number = ?1", [number]).map(drop))
        })?;
        self.release_free_pages(&mut |done, total| progress(Stage::Shrinking, done, total))?;
        self.empty_wal()
    }

    /// Moves the sessions to `deletions`, and removes what gives anyone a right in them.
    fn unlist(&self, ids: &[String]) -> Result<()> {
        self.write(|tx| {
            for id in ids {
                let short = text::short_id(id);
                let session = tx.session(id)?;
                ensure!(
                    session.state == State::Ended,
                    Refusal::Invalid(format!("session {short} is still running; end it with `live stop {short}`"))
                );
                for later in &session.handoff_to {
                    tx.set_attributes(later, |attributes| attributes.handoff_from = None)?;
                }
                tx.run("INSERT INTO deletions SELECT number, id FROM sessions WHERE id = ?1", [id])?;
                tx.run("DELETE FROM sessions WHERE id = ?1", [id])?;
                tx.touch(id);
            }
            ["access", "rules", "orders"].iter().try_for_each(|table| {
                tx.run(&format!("DELETE FROM {table} WHERE session IN (SELECT number FROM deletions)"), []).map(drop)
            })
        })
    }

    /// `erased` gets the number of rows that each step has taken from `events`.
    fn erase(&self, number: i64, id: &str, erased: &mut dyn FnMut(usize)) -> Result<()> {
        let attachments = self.home.attachments_dir(id);
        match std::fs::remove_dir_all(&attachments) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", attachments.display()))?,
        }
        loop {
            let (events, has_more) = self.write_step(|tx| tx.erase_step(number))?;
            erased(events);
            if !has_more {
                return Ok(());
            }
        }
    }

    fn empty_wal(&self) -> Result<()> {
        // Writers wait while a checkpoint waits for readers, so each try is short.
        let deadline = Instant::now() + BUSY_TIMEOUT;
        let checkpoint = |store: &Self| {
            let _no_suspend = suspend::defer_stops();
            store.one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        };
        while self.with_short_timeout(checkpoint)? == Some(true) {
            ensure!(
                Instant::now() < deadline,
                "deleted, but another process keeps reading the log, so a copy stays on disk until it stops"
            );
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Erases some of a session's rows. Gives how many were in `events`, and whether any may be left.
    fn erase_step(&self, number: i64) -> Result<(usize, bool)> {
        let (first, last) = rows::ids_after(number, 0).into_inner();
        let sql = "SELECT id, octet_length(content) + coalesce(length(pack), 0) FROM events
            WHERE id BETWEEN ?1 AND ?2 ORDER BY id LIMIT ?3";
        let sizes: Vec<(i64, i64)> = self.all(sql, [first, last, STEP_ROWS], |row| row.try_into())?;
        let mut bytes = 0;
        let too_far = sizes.iter().find(|(_, size)| {
            bytes += size;
            bytes >= STEP_BYTES
        });
        let until = too_far.or(sizes.last()).map_or(last, |(id, _)| *id);
        let events = self.run("DELETE FROM events WHERE id BETWEEN ?1 AND ?2", [first, until])?;
        let mut has_more = too_far.is_some() || events == STEP_ROWS as usize;
        for (table, key) in LARGE_TABLES {
            let some = format!("SELECT {key} FROM {table} WHERE session = ?1 LIMIT ?2");
            let sql = format!("DELETE FROM {table} WHERE session = ?1 AND {key} IN ({some})");
            has_more |= self.run(&sql, [number, STEP_ROWS])? == STEP_ROWS as usize;
        }
        Ok((events, has_more))
    }
}
