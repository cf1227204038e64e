//! Typing into Codex's terminal, for the one thing that its app server cannot do: make it show a new conversation.

use anyhow::{Result, ensure};

use crate::interrupt::{TIMEOUT, wait_until};
use live_terminal::{Screen, Terminal, typing};

const CLEAR: &str = "/clear";
const DIM: &str = "2";

/// Only an empty prompt shows its dim placeholder.
fn is_at_empty_prompt(screen: &Screen) -> bool {
    let Some(line) = screen.lines.get(screen.cursor.1) else { return false };
    let is_placeholder =
        line.spans.iter().any(|span| span.start == screen.cursor.0 && span.sgr.split(';').next() == Some(DIM));
    screen.around_cursor().0.trim() == "›" && is_placeholder
}

pub fn clear(terminal: &Terminal) -> Result<()> {
    let enter = || {
        let seen = terminal.screen()?;
        Ok(is_at_empty_prompt(&seen)
            && typing::enter(terminal, &seen, CLEAR, |now| now.around_cursor().0.contains(CLEAR))?)
    };
    ensure!(
        wait_until(TIMEOUT / 3, enter)?,
        "Codex's terminal has a draft or a dialog, so {CLEAR} cannot be typed there"
    );
    Ok(())
}
