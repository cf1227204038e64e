//! Finding sessions by what they hold.
//!
//! A search writes nothing, and has no index to build or erase. It skips each pack whose filter rules a word out, and
//! looks for the words in the bytes of the other events. Only an event that has them all is parsed.

use std::collections::HashMap;

use anyhow::Result;
use live_codec::filter::Query;
use live_model::search::{Hit, Words, searchable};

use super::rows::{self, Scan};
use super::{Session, Store};

/// A search in progress. It sees text unmasked, so it must not be run for a guest.
pub struct Search<'a> {
    store: &'a Store,
    words: Words,
    query: Query,
    /// The sessions' numbers, by id. One query for all costs less than one for each.
    numbers: HashMap<String, i64>,
}

impl Store {
    pub fn search(&self, query: &str) -> Result<Search<'_>> {
        let words = Words::parse(query)?;
        let numbers = self.all("SELECT id, number FROM sessions", [], |row| row.try_into())?.into_iter().collect();
        Ok(Search { store: self, query: Query::new(&Vec::from_iter(words.each())), words, numbers })
    }
}

impl Search<'_> {
    /// The session's first event that matches, or else its title if that does. A session that began after the
    /// search did is not found.
    pub fn find(&self, session: &Session) -> Result<Option<Hit>> {
        let Some(&number) = self.numbers.get(&session.id) else { return Ok(None) };
        let scan = Scan { opens: &|filter| self.query.passes(filter), ..Scan::of(rows::ids_after(number, 0)) };
        let (mut hit, mut buffer) = (None, Vec::new());
        self.store.scan(scan, &mut |stored| {
            if self.query.may_be_in(stored.form.text(), &mut buffer) {
                hit = self.words.hit(Some(stored.seq()), &searchable(stored.form.parse()?.body));
            }
            Ok(hit.is_none())
        })?;
        Ok(hit.or_else(|| self.words.hit(None, &session.title)))
    }
}
