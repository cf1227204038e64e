//! Helpers for launching an agent that has hooks.

use anyhow::Result;

use live_capture::BRIEFING_FILE;
use live_os::home;
use live_session::launch::Launch;

/// The first prompt of an agent whose hook adds the briefing to it.
pub const AFTER_BRIEFING: &str = "Carry on from the handoff briefing.";

/// Saves the briefing for [`live_capture::Hook::take_briefing`]. Returns whether there is one.
pub fn leave_briefing_to_hook(launch: &mut Launch) -> Result<bool> {
    let Some(briefing) = launch.briefing.take() else { return Ok(false) };
    home::replace_file(&launch.dir.join(BRIEFING_FILE), briefing.as_bytes()).map(|()| true)
}

/// A shell script without its comments, to be a hook's whole command. A script in a file could go missing.
pub(crate) fn inline_script(script: &str) -> String {
    script.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n")
}
