//! Finding sessions by what they hold.
//!
//! A search writes nothing, and has no index to build or erase. It skips each pack whose filter rules a word out, and
//! looks for the words in the bytes of the other events. Only an event that has them all is parsed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use live_codec::filter::Query;
use live_model::search::{Hit, Words, searchable};

use super::rows::{self, Scan};
use super::{Session, Store};

const MAX_THREADS: usize = 4;
/// A thread reports on this many sessions at a time, and gets this many reports ahead.
const BATCH_SESSIONS: usize = 16;
const BATCHES_AHEAD: usize = 4;
/// A search reads each page once, so a larger cache would only take memory.
const CACHE_KIB: i64 = 256;

/// A search in progress. It sees text unmasked, so it must not be run for a guest.
pub struct Search<'a> {
    store: &'a Store,
    wanted: Wanted,
}

struct Wanted {
    words: Words,
    query: Query,
    /// The sessions' numbers, by id. One query for all costs less than one for each.
    numbers: HashMap<String, i64>,
}

impl Store {
    pub fn search(&self, query: &str) -> Result<Search<'_>> {
        let words = Words::parse(query)?;
        let numbers = self.all("SELECT id, number FROM sessions", [], |row| row.try_into())?.into_iter().collect();
        Ok(Search { store: self, wanted: Wanted { query: Query::new(&Vec::from_iter(words.each())), words, numbers } })
    }
}

impl Search<'_> {
    /// The session's first event that matches, or else its title if that does. A session that began after the
    /// search did is not found.
    pub fn find(&self, session: &Session) -> Result<Option<Hit>> {
        self.wanted.find(self.store, session)
    }

    /// Gives `visit` each session in turn with what [`Self::find`] gives, for as long as it returns true.
    pub fn each(
        &self,
        sessions: &[Session],
        visit: &mut dyn FnMut(&Session, Option<Hit>) -> Result<bool>,
    ) -> Result<()> {
        let (wanted, home, batches) = (&self.wanted, self.store.home(), sessions.chunks(BATCH_SESSIONS));
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(batches.len());
        thread::scope(|scope| {
            let mut reports = Vec::new();
            for first in 0..threads {
                let (store, (sender, report)) = (Store::open(home)?, mpsc::sync_channel(BATCHES_AHEAD));
                store.limit_cache(CACHE_KIB)?;
                let mut own = batches.clone().skip(first).step_by(threads);
                let search = move |batch: &[Session]| Vec::from_iter(batch.iter().map(|one| wanted.find(&store, one)));
                scope.spawn(move || own.try_for_each(|batch| sender.send(search(batch))));
                reports.push(report);
            }
            for (batch, report) in batches.clone().zip(reports.iter().cycle()) {
                for (session, hit) in batch.iter().zip(report.recv().context("the search has failed")?) {
                    if !visit(session, hit?)? {
                        return Ok(());
                    }
                }
            }
            Ok(())
        })
    }
}

impl Wanted {
    fn find(&self, store: &Store, session: &Session) -> Result<Option<Hit>> {
        let Some(&number) = self.numbers.get(&session.id) else { return Ok(None) };
        let (mut hit, buffer) = (None, RefCell::default());
        let may_be_in = |text: &str| self.query.may_be_in(text, &mut buffer.borrow_mut());
        let opens = |filter: &[u8]| self.query.passes(filter);
        // Where the filter has tested the words, a pack that passes it nearly always has them.
        let reads = |lines: &str| self.query.is_filtered() || may_be_in(lines);
        store.scan(Scan { opens: &opens, reads: &reads, ..Scan::of(rows::ids_after(number, 0)) }, &mut |stored| {
            if may_be_in(stored.form.text()) {
                hit = self.words.hit(Some(stored.seq()), &searchable(stored.form.parse()?.body));
            }
            Ok(hit.is_none())
        })?;
        Ok(hit.or_else(|| self.words.hit(None, &session.title)))
    }
}
