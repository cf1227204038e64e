//! Finding sessions by what they hold.
//!
//! The index is built at search time, so recording pays nothing for it. It only says which ranges of
//! events hold all the trigrams of a query. Those ranges, and whatever is not indexed yet, are then
//! scanned. That keeps the index small, and also finds parts of words and text without spaces.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rusqlite::params;

use super::{Session, State, Store, events, json_column};
use live_model::event::Content;
use live_model::search::{Hit, Words, normalise, searchable};

/// One row of the index covers about this much text.
const RANGE_BYTES: usize = 16 * 1024;
/// One transaction indexes about this much, which takes some milliseconds.
const STEP_BYTES: usize = 256 * 1024;
/// Indexed in place of an event longer than `STEP_BYTES`, so that every search scans its range.
/// Indexing such an event would hold the lock until gates time out. Normalised text never contains this marker.
const UNINDEXED: &str = "\x01\x01\x01";

/// A search in progress. It sees text unmasked, so it must not be run for a guest.
pub struct Search<'a> {
    store: &'a Store,
    words: Words,
    /// The last key of each range that may match, by its first key. `None` if no word has a trigram.
    candidates: Option<BTreeMap<i64, i64>>,
    /// How far the index reached when the candidates were found, by session number.
    indexed: BTreeMap<i64, i64>,
}

struct IndexRange {
    session: i64,
    after: i64,
    last: i64,
    text: String,
}

impl Store {
    pub fn search(&self, query: &str) -> Result<Search<'_>> {
        let words = Words::parse(query)?;
        if let Err(error) = self.with_short_timeout(Self::update_index) {
            self.home.log(format_args!("searching with an index that is behind: {error:#}"));
        }
        let trigrams: BTreeSet<String> = words.each().flat_map(quoted_trigrams).collect();
        self.snapshot(|_| {
            let sql = "SELECT first, last FROM search_index JOIN search_ranges ON last = search_index.rowid
                WHERE search_index MATCH ?1";
            let pairs = |found: Vec<(i64, i64)>| found.into_iter().collect();
            let candidates = match Vec::from_iter(trigrams).join(" ") {
                none if none.is_empty() => None,
                all => Some(pairs(self.all(sql, [format!("({all}) OR \"{UNINDEXED}\"")], |row| row.try_into())?)),
            };
            let indexed = pairs(self.all("SELECT number, indexed_seq FROM sessions", [], |row| row.try_into())?);
            Ok(Search { store: self, words, candidates, indexed })
        })
    }

    fn update_index(&self) -> Result<()> {
        let (mut step, mut step_bytes) = (Vec::new(), 0);
        for session in self.sessions_where("indexed_seq < last_seq", [])? {
            let sql = "SELECT number, indexed_seq FROM sessions WHERE id = ?1";
            let Some((number, mut after)) = self.one(sql, [&session.id], |row| row.try_into())? else { continue };
            loop {
                let mut range = IndexRange { session: number, after, last: after, text: String::new() };
                let full = self.scan(events::id(number, after + 1), events::id(number + 1, 0) - 1, |seq, text| {
                    range.last = seq;
                    if text.len() > STEP_BYTES {
                        range.text += UNINDEXED;
                        return Some(());
                    }
                    range.text.extend([&normalise(text), " "]);
                    (range.text.len() >= RANGE_BYTES).then_some(())
                })?;
                // A running session's last range waits until it is full.
                if range.last == after || (full.is_none() && session.state != State::Ended) {
                    break;
                }
                (after, step_bytes) = (range.last, step_bytes + range.text.len());
                step.push(range);
                if step_bytes >= STEP_BYTES {
                    self.index(&std::mem::take(&mut step))?;
                    step_bytes = 0;
                }
            }
        }
        if step.is_empty() { Ok(()) } else { self.index(&step) }
    }

    fn index(&self, ranges: &[IndexRange]) -> Result<()> {
        self.write_step(|tx| {
            for IndexRange { session, after, last, text } in ranges {
                // Another search may have been faster, or the session deleted.
                let advance = "UPDATE sessions SET indexed_seq = ?3 WHERE number = ?1 AND indexed_seq = ?2";
                if tx.run(advance, [session, after, last])? == 1 {
                    let (first, last) = (events::id(*session, after + 1), events::id(*session, *last));
                    tx.run("INSERT INTO search_ranges VALUES (?1, ?2)", [last, first])?;
                    tx.run("INSERT INTO search_index (rowid, text) VALUES (?1, ?2)", params![last, text])?;
                }
            }
            Ok(())
        })
    }

    /// Passes the `seq` and text of each event between two keys to `visit`, until that returns `Some`.
    fn scan<T>(&self, first: i64, last: i64, mut visit: impl FnMut(i64, &str) -> Option<T>) -> Result<Option<T>> {
        let sql = "SELECT id, content FROM events WHERE id BETWEEN ?1 AND ?2 ORDER BY id";
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query([first, last])?;
        while let Some(row) = rows.next()? {
            let content: Content = json_column(row, 1)?;
            if let Some(found) = visit(events::seq(row.get(0)?), &searchable(content.body)) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

impl Search<'_> {
    /// The session's first event that matches, or else its title if that does.
    pub fn find(&self, session: &Session) -> Result<Option<Hit>> {
        let sql = "SELECT number FROM sessions WHERE id = ?1";
        let Some(number) = self.store.one(sql, [&session.id], |row| row.get(0))? else { return Ok(None) };
        let (start, end) = (events::id(number, 0), events::id(number + 1, 0) - 1);
        let mut ranges = vec![(start, end)];
        if let (Some(candidates), Some(&indexed)) = (&self.candidates, self.indexed.get(&number)) {
            ranges = candidates.range(start..=end).map(|(first, last)| (*first, *last)).collect();
            ranges.extend((indexed < session.last_seq).then_some((events::id(number, indexed + 1), end)));
        }
        for (first, last) in ranges {
            if let Some(hit) = self.store.scan(first, last, |seq, text| self.words.hit(Some(seq), text))? {
                return Ok(Some(hit));
            }
        }
        Ok(self.words.hit(None, &session.title))
    }
}

fn quoted_trigrams(word: &str) -> Vec<String> {
    let quote = |piece: &[char]| format!("\"{}\"", String::from_iter(piece).replace('"', "\"\""));
    Vec::from_iter(word.chars()).windows(3).map(quote).collect()
}
