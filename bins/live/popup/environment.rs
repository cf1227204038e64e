//! What this process has for showing a popup.

use std::io::IsTerminal;

pub fn has_tmux() -> bool {
    which::which("tmux").is_ok()
}

pub fn on_a_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub fn in_foreground() -> bool {
    rustix::termios::tcgetpgrp(std::io::stdout()) == Ok(rustix::process::getpgrp())
}
