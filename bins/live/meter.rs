//! Showing how far long work has come, on stderr.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use live_os::program;

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(700);
const REDRAW: Duration = Duration::from_millis(200);
/// A file or pipe keeps every line, so it gets few.
const REPEAT: Duration = Duration::from_secs(10);

/// On a terminal it is one line, which goes when the meter is dropped.
pub struct Meter {
    due: Instant,
    is_drawn: bool,
}

impl Meter {
    pub fn start() -> Self {
        Self { due: Instant::now() + DELAY, is_drawn: false }
    }

    pub fn show(&mut self, work: &str, done: u64, total: u64) {
        if Instant::now() < self.due {
            return;
        }
        self.clear();
        program::say(format_args!("{work}: {}%", (100 * done / total.max(1)).min(100)));
        self.is_drawn = std::io::stderr().is_terminal();
        self.due = Instant::now() + if self.is_drawn { REDRAW } else { REPEAT };
    }

    /// Call this before printing anything else.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = write!(std::io::stderr(), "\x1b[A\r\x1b[K");
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.clear();
    }
}
