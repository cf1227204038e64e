//! The reply or thought that is still arriving.

use std::time::Instant;

#[derive(Default)]
pub(super) struct Stream {
    pub reply: String,
    /// The reply is more than white space, of which a model can stream any amount.
    pub has_words: bool,
    pub thinking: String,
    pub shown_bytes: usize,
    pub next_showing: Option<Instant>,
}
