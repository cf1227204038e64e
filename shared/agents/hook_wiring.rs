//! Helpers for launching an agent that has hooks.

use anyhow::Result;

use crate::gate_hook::Reply;
use live_capture::BRIEFING_FILE;
use live_model::event::NewEvent;
use live_os::{home, program};
use live_session::gate;
use live_session::keeper::Context;
use live_session::launch::Launch;
use live_store::{Change, Gating};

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

/// The shell command of a hook that only records. `words` are the agent's name and the hook's flags.
pub fn record_command(words: &[&str]) -> Result<String> {
    Ok(format!("{} {} 2>/dev/null || true", program::shell_word(&program::sibling("live-hook")?)?, words.join(" ")))
}

/// The shell command of a gate, for an agent that runs a tool whose hook gives no JSON.
/// It prints `denial` if `live-gate` is missing, is killed or says anything else.
pub fn gate_command(words: &[&str], denial: impl FnOnce(&str) -> Reply) -> Result<String> {
    let (gate, words) = (program::shell_word(&program::sibling("live-gate")?)?, words.join(" "));
    let denial = shlex::try_quote(&denial(&gate::offline("the gate did not answer")).stdout)?.into_owned();
    // It names no variable, since agents put the values of their environment in place of those.
    Ok(format!(r#"set -- "$({gate} {words})"; case $1 in '{{'*'}}') printf %s "$1" ;; *) printf %s {denial} ;; esac"#))
}

/// Tells the person that the agent has not run our hooks, and stops showing the session as gated.
pub fn report_missing_hooks(context: &Context, agent: &str) -> Result<()> {
    let notice =
        format!("{agent}'s own prompts approve tools this run: it has not run live's hooks, so nothing is recorded");
    // It fails while nobody is attached, and the session has the notice too.
    let _ = context.terminal()?.notice(&notice);
    context.record(vec![NewEvent::notice(notice).into(), Change::Gating(Gating::Off)])
}
