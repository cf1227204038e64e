//! The loops that run on every byte of the log: compression, and the quick tests of a search.
//!
//! They have a crate of their own so that they are built for speed, while the store is built for size. A generic or
//! inlined function would be built with its caller.

pub mod filter;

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
