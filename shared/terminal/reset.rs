//! Resetting a terminal after a program was killed before it could do so itself.

use std::io::{IsTerminal, Write};

use rustix::stdio::stdin;
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

/// Leaves the alternate screen, and resets mouse and focus reports, bracketed paste, cursor keys, the kitty and xterm key
/// encodings, cursor and pen. It enters the alternate screen first, since leaving it from the main one moves the cursor.
pub const RESET_ANY_SCREEN: &str =
    "\x18\x1b[?1049h\x1b[?1049l\x1b[?1000;1002;1003;1004;1006;2004;2026l\x1b[?1l\x1b>\x1b[<u\x1b[>4m\x1b[?25h\x1b[m";

/// Restores this process's terminal if a `live-pty` got `SIGKILL` and left it raw.
pub fn restore(settings: &Termios) {
    let left_raw = termios::tcgetattr(stdin()).is_ok_and(|now| !now.local_modes.contains(LocalModes::ISIG));
    if left_raw && termios::tcgetpgrp(stdin()) == Ok(rustix::process::getpgrp()) {
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, settings);
        let mut display = std::io::stdout();
        if display.is_terminal() {
            let _ = write!(display, "{RESET_ANY_SCREEN}").and_then(|()| display.flush());
        }
    }
}
