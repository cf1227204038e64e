//! What typing needs from a terminal, whether `live-pty` or tmux runs it.

use anyhow::Result;
use live_os::process;

use crate::{Screen, Terminal};

/// A terminal that can be looked at and typed into.
pub trait Keyboard {
    fn screen(&self) -> Result<Screen>;

    /// Types only if the terminal is still as `seen`, and returns whether it did.
    fn type_if_unchanged(&self, seen: &Screen, keys: &str) -> Result<bool>;

    fn runs_shell(&self, screen: &Screen) -> bool {
        process::describe(screen.foreground).is_some_and(|found| found.is_shell())
    }
}

impl Keyboard for Terminal {
    fn screen(&self) -> Result<Screen> {
        Terminal::screen(self)
    }

    fn type_if_unchanged(&self, seen: &Screen, keys: &str) -> Result<bool> {
        Terminal::type_if_unchanged(self, seen, keys)
    }
}
