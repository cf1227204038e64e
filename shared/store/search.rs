//! Finding sessions by what they hold.
//!
//! A search writes nothing, and has no index to build or erase. It skips each pack whose filter rules a word out, and
//! looks for the words in the bytes of the other events. Only an event that has them all is parsed.

use std::cell::RefCell;

use anyhow::Result;
use live_model::search::{Hit, Words, searchable};
use memchr::memmem::Finder;

use super::pack::Form;
use super::rows::{self, Scan};
use super::{Session, Store, filter};

/// A search in progress. It sees text unmasked, so it must not be run for a guest.
pub struct Search<'a> {
    store: &'a Store,
    words: Words,
    folded_words: Vec<Vec<u8>>,
    /// The folded parts of the words that JSON writes as they are, longest first.
    pieces: Vec<Finder<'static>>,
    buffer: RefCell<Vec<u8>>,
}

impl Store {
    pub fn search(&self, query: &str) -> Result<Search<'_>> {
        let words = Words::parse(query)?;
        let folded = |text| {
            let mut folded = Vec::new();
            filter::fold(text, &mut folded);
            folded
        };
        let folded_words = words.each().map(folded).collect();
        let mut pieces = Vec::from_iter(words.each().flat_map(|word| word.split(['"', '\\'])).map(folded));
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        let pieces = pieces.iter().map(|piece| Finder::new(piece).into_owned()).collect();
        Ok(Search { store: self, words, folded_words, pieces, buffer: RefCell::default() })
    }
}

impl Search<'_> {
    /// The session's first event that matches, or else its title if that does.
    pub fn find(&self, session: &Session) -> Result<Option<Hit>> {
        let Some(number) = self.store.find_session_number(&session.id)? else { return Ok(None) };
        let opens = |bits: &[u8]| self.folded_words.iter().all(|word| filter::may_hold(bits, word));
        let mut hit = None;
        self.store.scan(Scan { opens: &opens, ..Scan::of(rows::ids_after(number, 0)) }, &mut |stored| {
            if self.may_match(stored.form) {
                hit = self.words.hit(Some(stored.seq()), &searchable(stored.form.parse()?.body));
            }
            Ok(hit.is_none())
        })?;
        Ok(hit.or_else(|| self.words.hit(None, &session.title)))
    }

    fn may_match(&self, form: Form) -> bool {
        let mut folded = self.buffer.borrow_mut();
        folded.clear();
        filter::fold(form.text(), &mut folded);
        self.pieces.iter().all(|piece| piece.find(&folded).is_some())
    }
}
