//! `live effort`.

use anyhow::Result;
use live_store::Order;

/// Change how hard the model of a headless session thinks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live effort 9c41 high")]
pub struct Args {
    /// The session, or a unique prefix of its id
    id: String,
    /// The level, as the agent names it
    level: String,
}

pub fn run(Args { id, level }: Args) -> Result<()> {
    let store = super::open()?;
    store.order(&store.find_session(&id)?.id, &Order::Effort { level })
}
