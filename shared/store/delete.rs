//! Deleting sessions so that their text is gone from the disk, and their space given back.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use super::{BUSY_TIMEOUT, Refusal, State, Store, events, schema};
use live_model::text;
use live_os::{env, suspend};

/// The size of one transaction, small enough that running sessions never wait long.
const STEP_EVENTS: i64 = 2000;
const STEP_PAGES: i64 = 1000;

impl Store {
    /// Deletes ended sessions with their events, session rules, attachments and search entries.
    /// If one is still running, none is deleted. It also finishes a deletion that was cut short.
    pub fn delete_sessions(&self, ids: &[String]) -> Result<()> {
        // Deleting needs a little room, and must work on a full log.
        schema::limit_size(&self.connection, u32::MAX)?;
        let deleted = self.delete(ids);
        schema::limit_size(&self.connection, env::max_log_mib()?).and(deleted)
    }

    fn delete(&self, ids: &[String]) -> Result<()> {
        // The spool may hold a session's end, and text that must not stay on disk.
        ids.iter().try_for_each(|id| self.add_spooled_of(id).map(drop))?;
        // While the log was full, nobody could end a session whose keeper died.
        self.reap()?;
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
            Ok(())
        })?;
        let waiting: Vec<(i64, String)> = self.all("SELECT number, id FROM deletions", [], |row| row.try_into())?;
        if waiting.is_empty() {
            return Ok(());
        }
        waiting.iter().try_for_each(|(number, id)| self.erase(*number, id))?;
        self.rewrite_index()?;
        self.write(|tx| {
            waiting
                .iter()
                .try_for_each(|(number, _)| tx.run("DELETE FROM deletions WHERE number = ?1", [number]).map(drop))
        })?;
        self.shrink_file()
    }

    fn erase(&self, number: i64, id: &str) -> Result<()> {
        let attachments = self.home.attachments_dir(id);
        match std::fs::remove_dir_all(&attachments) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", attachments.display()))?,
        }
        let bounds = params![events::id(number, 0), events::id(number + 1, 0), STEP_EVENTS];
        let ranges = "SELECT last FROM search_ranges WHERE last >= ?1 AND last < ?2 ORDER BY last LIMIT ?3";
        let step = [
            "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE id >= ?1 AND id < ?2 LIMIT ?3)".into(),
            format!("DELETE FROM search_index WHERE rowid IN ({ranges})"),
            format!("DELETE FROM search_ranges WHERE last IN ({ranges})"),
        ];
        while self.write_step(|tx| step.iter().map(|sql| tx.run(sql, bounds)).sum::<Result<usize>>())?
            >= STEP_EVENTS as usize
        {}
        Ok(())
    }

    /// The index only marks a deleted row. Its words are removed only by a full merge.
    fn rewrite_index(&self) -> Result<()> {
        // A negative number starts a merge of everything, and a positive one continues it.
        let mut pages = -STEP_PAGES;
        loop {
            let changes = self.write_step(|tx| {
                let before = tx.connection.total_changes();
                tx.run("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?1)", [pages])?;
                Ok(tx.connection.total_changes() - before)
            })?;
            if changes < 2 {
                return Ok(());
            }
            pages = STEP_PAGES;
        }
    }

    fn shrink_file(&self) -> Result<()> {
        let vacuum = format!("PRAGMA incremental_vacuum({STEP_PAGES})");
        while !self.write_step(|tx| tx.all(&vacuum, [], |_| Ok(())))?.is_empty() {}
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
