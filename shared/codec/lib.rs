//! The loops that run on every byte of the log: compression, and quick tests of text.
//!
//! They have a crate of their own so that they are built for speed, while the store is built for size. A generic or
//! inlined function would be built with its caller.

pub mod filter;
mod word;

use word::{Word, in_each_byte, number};

/// An LZ4 block that starts with the size of the text.
#[inline(never)]
pub fn compress(text: &str) -> Vec<u8> {
    lz4_flex::block::compress_prepend_size(text.as_bytes())
}

/// `None` if the block is damaged.
#[inline(never)]
pub fn decompress(block: &[u8]) -> Option<String> {
    let (size, rest) = lz4_flex::block::uncompressed_size(block).ok()?;
    // LZ4 cannot shrink more than this, so a damaged size asks for no huge buffer.
    let text = (size / 255 <= rest.len()).then(|| lz4_flex::block::decompress(rest, size))?;
    String::from_utf8(text.ok().filter(|text| text.len() == size)?).ok()
}

#[inline(never)]
pub fn is_printable_ascii(bytes: &[u8]) -> bool {
    // A byte below the space borrows, and one above the tilde has or gets its top bit.
    let is_printable = |word: &Word| {
        let word = number(word);
        (word.wrapping_sub(in_each_byte(b' ')) | word.wrapping_add(in_each_byte(1)) | word) & in_each_byte(0x80) == 0
    };
    match bytes.last_chunk() {
        Some(last) => is_printable(last) && bytes.as_chunks().0.iter().all(is_printable),
        None => bytes.iter().all(|byte| (b' '..=b'~').contains(byte)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_byte_that_is_not_printable_is_found_anywhere() {
        for (length, byte) in (1..40).flat_map(|length| (0..=255).map(move |byte| (length, byte))) {
            for (at, filler) in (0..length).zip(b" ~".iter().cycle()) {
                let mut text = vec![*filler; length];
                text[at] = byte;
                assert_eq!(super::is_printable_ascii(&text), byte == b' ' || byte.is_ascii_graphic(), "{text:?}");
            }
        }
    }
}
