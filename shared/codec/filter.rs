//! Quick tests that rule text out of a search. They may pass text that does not match, but never fail text that does.
//!
//! A pack's filter is a Bloom filter with one hash: each run of four bytes of its folded text sets one bit.
//! Filters are stored, so [`fold`] and [`bit`] are part of the log's format.

use memchr::memmem::Finder;

use crate::word::{Word, in_each_byte, number};

const GRAM_BYTES: usize = 4;
/// A filter has one bit for each byte of text. Text repeats itself, so about a fifth of the bits are set.
const TEXT_BYTES_PER_BYTE: usize = 8;
const ASCII_CASE: u8 = 0x20;

/// Appends `text` with upper and lower case made the same. Some ASCII signs become the same too, which is quicker.
#[inline(never)]
pub fn fold(mut text: &str, folded: &mut Vec<u8>) {
    loop {
        let (ascii, rest) = text.split_at(ascii_length(text.as_bytes()));
        append_folded_ascii(ascii.as_bytes(), folded);
        let Some(next) = rest.chars().next() else { return };
        text = &rest[next.len_utf8()..];
        match next.to_lowercase().next().unwrap_or(next) {
            ascii @ ..'\u{80}' => folded.push(ascii as u8 | ASCII_CASE),
            other => folded.extend_from_slice(other.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

fn append_folded_ascii(ascii: &[u8], folded: &mut Vec<u8>) {
    let start = folded.len();
    folded.extend_from_slice(ascii);
    let fold = |word: &mut Word| *word = (number(word) | in_each_byte(ASCII_CASE)).to_ne_bytes();
    let added = &mut folded[start..];
    added.as_chunks_mut().0.iter_mut().for_each(fold);
    match added.last_chunk_mut() {
        Some(last) => fold(last),
        None => added.iter_mut().for_each(|byte| *byte |= ASCII_CASE),
    }
}

fn ascii_length(bytes: &[u8]) -> usize {
    let is_ascii = |word: &&Word| number(word) & in_each_byte(0x80) == 0;
    let whole = size_of::<Word>() * bytes.as_chunks().0.iter().take_while(is_ascii).count();
    whole + bytes[whole..].iter().take_while(|byte| byte.is_ascii()).count()
}

fn folded(text: &str) -> Vec<u8> {
    let mut folded = Vec::new();
    fold(text, &mut folded);
    folded
}

/// The index of a byte in a filter of `size` bytes, and the bit in that byte.
fn bit(gram: u32, size: usize) -> (usize, u8) {
    let hash = u64::from(gram).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    (((hash * size as u64) >> 32) as usize, 1 << (hash & 7))
}

/// The filter of this folded text.
#[inline(never)]
pub fn build(folded: &[u8]) -> Vec<u8> {
    let size = folded.len() / TEXT_BYTES_PER_BYTE + 1;
    let mut filter = vec![0; size];
    for gram in folded.array_windows() {
        let (index, mask) = bit(u32::from_be_bytes(*gram), size);
        filter[index] |= mask;
    }
    filter
}

/// Words that must all be in one text.
pub struct Query {
    /// A word that is shorter than a gram has none, so no filter rules it out.
    grams: Vec<u32>,
    /// The folded parts of the words that JSON writes as they are, longest first.
    pieces: Vec<Finder<'static>>,
}

impl Query {
    pub fn new(words: &[&str]) -> Self {
        let grams = |word: &&str| {
            Vec::from_iter(folded(word).array_windows::<GRAM_BYTES>().map(|gram| u32::from_be_bytes(*gram)))
        };
        let mut pieces = Vec::from_iter(words.iter().flat_map(|word| word.split(['"', '\\'])).map(folded));
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        let pieces = pieces.iter().map(|piece| Finder::new(piece).into_owned()).collect();
        Self { grams: words.iter().flat_map(grams).collect(), pieces }
    }

    /// Whether a filter can rule the words out.
    pub fn is_filtered(&self) -> bool {
        !self.grams.is_empty()
    }

    /// Whether the text of this filter may hold the words.
    pub fn passes(&self, filter: &[u8]) -> bool {
        self.grams.iter().all(|gram| {
            let (index, mask) = bit(*gram, filter.len());
            filter.get(index).is_none_or(|byte| byte & mask != 0)
        })
    }

    /// Whether this text, or the strings of this JSON, may hold the words. `buffer` is only scratch space.
    #[inline(never)]
    pub fn may_be_in(&self, text: &str, buffer: &mut Vec<u8>) -> bool {
        buffer.clear();
        fold(text, buffer);
        self.pieces.iter().all(|piece| piece.find(buffer).is_some())
    }
}

#[cfg(test)]
mod tests {
    use live_model::search::normalise;

    use super::*;

    #[test]
    fn a_character_folds_like_the_one_that_a_query_has_in_its_place() {
        let all = String::from_iter((char::MIN..=char::MAX).filter(|c| !c.is_control()));
        assert!(folded(&all) == folded(&normalise(&all)));
    }

    #[test]
    fn a_filter_holds_every_part_of_its_text_and_little_else() {
        let text = String::from_iter((0..300).map(|number| format!("Größe {number} of İzmir, ")));
        let filter = build(&folded(&text));
        let passes = |word: &str| Query::new(&[word]).passes(&filter);
        assert!(Vec::from_iter(normalise(&text).chars()).windows(6).all(|part| passes(&String::from_iter(part))));
        let wrong = (0..1000).filter(|number| passes(&format!("x{number}yz"))).count();
        assert!(wrong < 20, "{wrong}");
    }
}
