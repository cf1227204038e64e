//! Changing an agent's mode with Shift-Tab, which steps through its modes and leaves the draft alone.

use anyhow::{Context, Result, bail, ensure};

use crate::interrupt::{TIMEOUT, wait_until};
use live_terminal::Terminal;

const SHIFT_TAB: &str = "\x1b[Z";
/// More than any agent has.
const MAX_MODES: usize = 8;

/// Presses the key until `mode` gives `wanted`. `mode` must give `None` unless the agent is at its prompt,
/// because in a dialog the key may choose something.
pub fn step_to(terminal: &Terminal, wanted: &str, mode: impl Fn() -> Result<Option<String>>) -> Result<()> {
    let mut now = mode()?.context("the agent is not at its prompt; it may be showing a dialog")?;
    let mut missed = 0;
    for _ in 0..MAX_MODES {
        if now == wanted {
            return Ok(());
        }
        terminal.type_keys(SHIFT_TAB)?;
        let has_moved = || Ok(mode()?.is_some_and(|next| std::mem::replace(&mut now, next) != now));
        // On a busy machine, Gemini can miss a press that closely follows the last.
        missed += usize::from(!wait_until(TIMEOUT / 2, has_moved)?);
        ensure!(missed < 2, "the agent stays in its {now} mode; look at its terminal");
    }
    bail!("the agent does not offer its {wanted} mode")
}
