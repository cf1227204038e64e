//! The values of a session's own secret environment variables.
//!
//! The log keeps only a salted fingerprint of each. That is enough to recognise a value in any text,
//! long after the session's processes have gone.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::names::{self, Hint};
use super::{patterns, value};
use live_model::history::History;
use live_model::text;

const NOTE_PREFIX: &str = "secret:";
/// A value is looked up by this many first bytes. A shorter one would be found in ordinary words.
const START_BYTES: usize = 6;
/// A longer value is kept as several pieces, which bounds the work at each place in a text.
const MAX_PIECE_BYTES: usize = 128;
const DIGEST_DIGITS: usize = 12;
const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The names and values of the notes by which masking recognises the secrets among these variables.
pub fn fingerprints(session: &str, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Vec<(String, String)> {
    let (salt, mut notes) = (Salt::of(session), Vec::new());
    for (name, value) in variables {
        for secret in secrets(&name.to_string_lossy(), &value.to_string_lossy()) {
            let in_json = serde_json::Value::from(secret).to_string();
            let mut spellings = vec![secret, &in_json[1..in_json.len() - 1]];
            let in_url = utf8_percent_encode(secret, IN_URLS).to_string();
            spellings.push(&in_url);
            spellings.dedup();
            notes.extend(spellings.into_iter().flat_map(pieces).map(|piece| {
                let lookup = serde_json::json!([salt.start_hash(piece), piece.len()]);
                (format!("{NOTE_PREFIX}{}", salt.digest(piece)), lookup.to_string())
            }));
        }
    }
    notes
}

/// Each line of a value whose name suggests a secret, and parts such as the password in `DATABASE_URL`.
fn secrets<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let is_secret = names::hint(name) == Hint::Strong && name != "PWD";
    let whole = value.lines().map(str::trim).filter(|line| is_secret && value::is_secret_literal(Hint::Strong, line));
    whole.chain(patterns::find(value).into_iter().map(|part| &value[part])).collect()
}

/// Pieces of about equal length, so that none is short enough to guess.
fn pieces(secret: &str) -> impl Iterator<Item = &[u8]> {
    let length = secret.len().div_ceil(secret.len().div_ceil(MAX_PIECE_BYTES).max(1)).max(1);
    secret.as_bytes().chunks(length).filter(|piece| piece.len() >= START_BYTES)
}

#[derive(Default)]
struct Salt {
    session: String,
    multiplier: u64,
}

impl Salt {
    fn of(session: &str) -> Self {
        let digest = live_model::secret::digest(session);
        Self { session: session.into(), multiplier: number(&digest[..8]) | 1 }
    }

    /// Only 16 bits, so that it says little about how a value starts.
    fn start_hash(&self, text: &[u8]) -> u16 {
        (number(&text[..START_BYTES]).wrapping_mul(self.multiplier) >> 48) as u16
    }

    fn digest(&self, piece: &[u8]) -> String {
        text::digest([self.session.as_bytes(), piece].concat())[..DIGEST_DIGITS].into()
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

#[derive(Default)]
pub struct Known {
    salt: Salt,
    /// The length and digest of each value, by the hash of its start.
    values: HashMap<u16, Vec<(usize, String)>>,
}

impl Known {
    pub fn of(history: &dyn History, session: &str) -> Result<Self> {
        let mut known = Self { salt: Salt::of(session), values: HashMap::new() };
        for (name, lookup) in history.notes(session, NOTE_PREFIX)? {
            let (start_hash, length) = serde_json::from_str(&lookup)?;
            known.values.entry(start_hash).or_default().push((length, name[NOTE_PREFIX.len()..].into()));
        }
        Ok(known)
    }

    pub fn find(&self, line: &str) -> Vec<Range<usize>> {
        let is_there = |(place, digest): &(Range<usize>, &str)| {
            line.as_bytes().get(place.clone()).is_some_and(|piece| self.salt.digest(piece) == *digest)
        };
        let whole = |place: Range<usize>| line.floor_char_boundary(place.start)..line.ceil_char_boundary(place.end);
        self.candidates(line, 0).filter(is_there).map(|(place, _)| whole(place)).collect()
    }

    /// Where a value may begin that the end of `text` has cut short.
    pub fn cut_short(&self, text: &str) -> Option<usize> {
        let mut near_end = self.candidates(text, text.len().saturating_sub(MAX_PIECE_BYTES));
        near_end.find(|(place, _)| place.end > text.len()).map(|(place, _)| text.floor_char_boundary(place.start))
    }

    /// The places from `from` on that start as a value does, with that value's digest.
    fn candidates(&self, text: &str, from: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
        let searched = if self.values.is_empty() { &[] } else { &text.as_bytes()[from..] };
        searched.windows(START_BYTES).zip(from..).flat_map(|(start, at)| {
            let values = self.values.get(&self.salt.start_hash(start)).into_iter().flatten();
            values.map(move |(length, digest)| (at..at + length, digest.as_str()))
        })
    }
}
