//! Quick tests that rule text out of a search. They may pass text that does not match, but never fail text that does.
//!
//! A pack's filter is a Bloom filter with one hash: each run of four bytes of its folded text sets one bit.
//! Filters are stored, so [`fold`] and [`bit`] are part of the log's format.

const GRAM_BYTES: usize = 4;
/// A filter has one bit for each byte of text. Text repeats itself, so about a fifth of the bits are set.
const TEXT_BYTES_PER_BYTE: usize = 8;
const ASCII_CASE: u8 = 0x20;

/// Appends `text` with upper and lower case made the same. Some ASCII signs become the same too, which is quicker.
pub(super) fn fold(mut text: &str, folded: &mut Vec<u8>) {
    folded.reserve(text.len());
    loop {
        while let Some(chunk) = text.as_bytes().first_chunk()
            && let chunk = u64::from_ne_bytes(*chunk)
            && chunk & u64::from_ne_bytes([0x80; 8]) == 0
        {
            folded.extend_from_slice(&(chunk | u64::from_ne_bytes([ASCII_CASE; 8])).to_ne_bytes());
            text = &text[8..];
        }
        let Some(next) = text.chars().next() else { return };
        text = &text[next.len_utf8()..];
        match if next.is_ascii() { next } else { next.to_lowercase().next().unwrap_or(next) } {
            ascii @ ..'\u{80}' => folded.push(ascii as u8 | ASCII_CASE),
            other => folded.extend_from_slice(other.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

/// The index of a byte in a filter of `size` bytes, and the bit in that byte.
#[inline(always)]
fn bit(gram: u32, size: usize) -> (usize, u8) {
    let hash = u64::from(gram).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    (((hash * size as u64) >> 32) as usize, 1 << (hash & 7))
}

/// The filter of this folded text.
pub(super) fn build(folded: &[u8]) -> Vec<u8> {
    let mut filter = vec![0; folded.len() / TEXT_BYTES_PER_BYTE + 1];
    let (bits, mut gram, mut at) = (&mut filter[..], 0, 0);
    // No iterator: this crate is built for size, and the loop runs for every byte that is recorded.
    while at < folded.len() {
        gram = gram << 8 | folded[at] as u32;
        let (index, mask) = bit(gram, bits.len());
        bits[index] |= mask;
        at += 1;
    }
    filter
}

/// Whether the filter's text may hold this folded word. A word shorter than four bytes always may.
pub(super) fn may_hold(filter: &[u8], word: &[u8]) -> bool {
    word.array_windows::<GRAM_BYTES>().all(|gram| {
        let (index, mask) = bit(u32::from_be_bytes(*gram), filter.len());
        filter.get(index).is_none_or(|byte| byte & mask != 0)
    })
}

#[cfg(test)]
mod tests {
    use live_model::search::normalise;

    use super::*;

    fn folded(text: &str) -> Vec<u8> {
        let mut folded = Vec::new();
        fold(text, &mut folded);
        folded
    }

    #[test]
    fn a_character_folds_like_the_one_that_a_query_has_in_its_place() {
        let all = String::from_iter((char::MIN..=char::MAX).filter(|c| !c.is_control()));
        assert!(folded(&all) == folded(&normalise(&all)));
    }

    #[test]
    fn a_filter_holds_every_part_of_its_text_and_little_else() {
        let text = folded(&String::from_iter((0..300).map(|number| format!("Größe {number} of İzmir, "))));
        let filter = build(&text);
        assert!(text.windows(6).all(|part| may_hold(&filter, part)));
        let wrong = (0..1000).filter(|number| may_hold(&filter, format!("x{number}yz").as_bytes())).count();
        assert!(wrong < 20, "{wrong}");
    }
}
