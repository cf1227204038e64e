//! `live ls`

use std::io::IsTerminal;

use anyhow::Result;
use live_model::{clock, text};
use live_session::server::{self, Address};

use crate::output;
use crate::render::{self, DIM, PLAIN, YELLOW};

/// List the sessions, newest first
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  live ls | head
  live ls --json | jq -r 'select(.state == "blocked").title'"#)]
pub struct Args {
    /// Print one JSON object for each session
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let sessions = store.all_sessions()?;
    if args.json {
        return sessions.iter().try_for_each(output::json);
    }
    let now = clock::now();
    let rows = sessions.into_iter().map(|session| {
        [
            (YELLOW, text::short_id(&session.id).into()),
            {
                let (style, label) = crate::standing::label(&session);
                (style, label.into())
            },
            (PLAIN, text::one_line(&session.agent, 16)),
            (DIM, format!("{} ago", render::span(now - session.updated_at))),
            (DIM, last_part(&output::folder(&session.cwd))),
            (PLAIN, session.title),
        ]
    });
    output::listing(["ID", "STATE", "AGENT", "ACTIVE", "FOLDER", "TITLE"], rows)?;
    if let Some(server) = server::running(store.home()).filter(|_| std::io::stdout().is_terminal()) {
        live_os::program::say(Address::widest(store.home(), &server).page(None));
    }
    Ok(())
}

/// Keeps the end of a long path, so that one path does not widen every row.
fn last_part(folder: &str) -> String {
    const MAX_CHARS: usize = 32;
    match folder.chars().count() {
        count if count > MAX_CHARS => "…".chars().chain(folder.chars().skip(count + 1 - MAX_CHARS)).collect(),
        _ => folder.into(),
    }
}
