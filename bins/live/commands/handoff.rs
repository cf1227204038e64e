//! `live handoff`.

use std::io::Write;

use anyhow::Result;

use crate::briefing;

/// Print a briefing from which another agent can take over
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  live handoff 9c41\n  live --handoff 9c41 codex    give it to Codex, with nothing to paste"
)]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
}

pub fn run(Args { id }: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let id = crate::which::session(&store, id.as_deref())?.id;
    let briefing = store.snapshot(|store| briefing::of(store, &store.session(&id)?))?;
    Ok(std::io::stdout().write_all(briefing.as_bytes())?)
}
