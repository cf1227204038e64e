//! `live status`

use anyhow::Result;
use live_store::{Session, State};
use serde_json::json;

use crate::{output, standing, which};

/// Print one short line for a shell prompt or a status bar
#[derive(clap::Args)]
#[command(after_help = r#"It prints, for example, `1 blocked, 2 working`, and nothing when no session runs.

Examples:
  tmux set -g status-right '#(live status)'
  PS1='$(live status --here) \$ '"#)]
pub struct Args {
    /// Count only this project's sessions
    #[arg(long)]
    here: bool,
    /// Print the three counts as one JSON object
    #[arg(long)]
    json: bool,
}

/// The line holds only numbers and our own words, so no title can act as a tmux format or a prompt's escape.
pub fn run(args: Args) -> Result<()> {
    let mut sessions = standing::glance(|store| {
        Ok(Vec::from_iter(store.running_sessions()?.into_iter().filter(|session| which::is_running(store, session))))
    })?;
    if args.here {
        sessions.retain(which::in_this_project());
    }
    let state = |session: &Session| if standing::needs_person(session) { State::Blocked } else { session.state };
    let count = |wanted| sessions.iter().filter(|session| state(session) == wanted).count();
    let [blocked, working, idle] = [State::Blocked, State::Working, State::Idle].map(count);
    if args.json {
        return output::json(&json!({ "blocked": blocked, "working": working, "idle": idle }));
    }
    let counts =
        [(blocked, "blocked"), (working, "working"), (idle, "idle")].into_iter().filter(|(count, _)| *count > 0);
    match Vec::from_iter(counts.map(|(count, word)| format!("{count} {word}"))).join(", ") {
        line if line.is_empty() => Ok(()),
        line => output::styled(&format!("{line}\n")),
    }
}
