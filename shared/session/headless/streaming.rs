//! Text that arrives in pieces: shown to viewers as it grows, and stored once, whole.

use std::time::{Duration, Instant};

use super::run::Run;
use super::stream::Stream;
use live_model::event::Body;
use live_store::{Change, STREAMING};

/// A longer reply or thought is stored in parts.
const MAX_TEXT_BYTES: usize = 8 << 20;
const SHOW_EVERY: Duration = Duration::from_millis(100);
/// The whole reply is written each time, so a long one is shown less often: at most 1 MB a second.
const PAUSE_PER_BYTE: Duration = Duration::from_micros(1);

impl Run {
    pub fn stream_reply(&mut self, piece: &str) {
        if !piece.is_empty() && (!self.stream.thinking.is_empty() || self.stream.reply.len() > MAX_TEXT_BYTES) {
            self.end_text();
        }
        self.stream.has_words |= !piece.trim_start().is_empty();
        self.stream.reply.push_str(piece);
    }

    pub fn stream_thinking(&mut self, piece: &str) {
        if !piece.is_empty() && (!self.stream.reply.is_empty() || self.stream.thinking.len() > MAX_TEXT_BYTES) {
            self.end_text();
        }
        self.stream.thinking.push_str(piece);
    }

    /// Stores a reply that the agent has sent whole, in place of its pieces.
    pub fn whole_reply(&mut self, text: &str) {
        self.stream.reply = text.into();
        self.end_text();
    }

    /// Stores the text streamed so far. A tool call, a request and a turn's end do so by themselves.
    pub fn end_text(&mut self) {
        let Stream { reply, thinking, shown_bytes, .. } = std::mem::take(&mut self.stream);
        if !thinking.trim().is_empty() {
            self.record(Body::Thinking { text: thinking });
        }
        if !reply.trim().is_empty() {
            self.plan.saw_reply(&reply);
            self.record(Body::Reply { text: reply });
        } else if shown_bytes > 0 {
            self.record(Change::forget(STREAMING));
        }
    }

    /// Shows viewers the reply so far. If that was done too recently, returns when it is next due.
    pub(super) fn show_stream(&mut self) -> Option<Instant> {
        let (stream, now) = (&mut self.stream, Instant::now());
        if stream.reply.len() == stream.shown_bytes || !stream.has_words {
            return None;
        }
        if let Some(due) = stream.next_showing.filter(|due| *due > now) {
            return Some(due);
        }
        stream.shown_bytes = stream.reply.len();
        stream.next_showing = Some(now + SHOW_EVERY + PAUSE_PER_BYTE * stream.shown_bytes as u32);
        let note = Change::note(STREAMING, stream.reply.as_str());
        self.record(note);
        None
    }
}
