//! The newest lines that have scrolled off the screen, kept for a terminal that attaches later.

use std::collections::VecDeque;

use live_terminal::Line;

/// About 6,000 full lines of 80 columns. The emulator's own rows would take twenty times as much.
const MAX_BYTES: usize = 512 << 10;

/// The lines as the bytes that draw them.
pub struct Scrollback {
    painted: VecDeque<u8>,
    /// The oldest line has lost its start.
    overflowed: bool,
}

impl Default for Scrollback {
    fn default() -> Self {
        // The pages cost nothing until they are written to.
        Self { painted: VecDeque::with_capacity(MAX_BYTES), overflowed: false }
    }
}

impl Scrollback {
    pub fn push(&mut self, line: &Line) {
        if line.spans.is_empty() {
            self.append(line.text.as_bytes());
        } else {
            self.append(line.paint().as_bytes());
        }
        self.append(b"\r\n");
    }

    fn append(&mut self, bytes: &[u8]) {
        let excess = (self.painted.len() + bytes.len()).saturating_sub(MAX_BYTES);
        self.overflowed |= excess > 0;
        self.painted.drain(..excess.min(self.painted.len()));
        self.painted.extend(&bytes[bytes.len().saturating_sub(MAX_BYTES)..]);
    }

    pub fn clear(&mut self) {
        self.painted.clear();
        self.overflowed = false;
    }

    pub fn whole_lines(&self) -> impl Iterator<Item = u8> {
        let first_end = self.painted.iter().position(|byte| *byte == b'\n').filter(|_| self.overflowed);
        self.painted.iter().copied().skip(first_end.map_or(0, |end| end + 1))
    }
}
