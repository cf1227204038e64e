//! `live effort`.

use anyhow::Result;
use live_store::Order;

/// Change how hard the model of a headless session thinks
#[derive(clap::Args)]
#[command(allow_missing_positional = true, after_help = "Examples:\n  live effort high\n  live effort 9c41 high")]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// The level, as the agent names it
    level: String,
}

pub fn run(Args { id, level }: Args) -> Result<()> {
    let store = super::open()?;
    store.order(&crate::which::running_before(&store, id.as_deref(), &level, "level")?.id, &Order::Effort { level })
}
