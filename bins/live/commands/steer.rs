//! `live interrupt`, `model` and `stop`.

use anyhow::Result;
use live_store::Order;

use crate::which;

/// End the agent's turn, and withdraw its requests
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live interrupt 9c41")]
pub struct Interrupt {
    /// The session, or a unique prefix of its id. Optional if only one runs in this project
    id: Option<String>,
}

/// Switch a session to another model
#[derive(clap::Args)]
#[command(allow_missing_positional = true, after_help = "Examples:\n  live model opus\n  live model 9c41 opus")]
pub struct Model {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// The model, as the agent names it
    name: String,
}

/// End a session
#[derive(clap::Args)]
#[command(override_usage = "live stop <ID>", after_help = "Example:\n  live stop 9c41")]
pub struct Stop {
    /// The session, or a unique prefix of its id
    id: Option<String>,
}

pub fn interrupt(Interrupt { id }: Interrupt) -> Result<()> {
    let store = super::open()?;
    store.order(&which::unambiguous(&store, id.as_deref(), "interrupt")?.id, &Order::Interrupt)
}

pub fn model(Model { id, name }: Model) -> Result<()> {
    let store = super::open()?;
    store.order(&which::running_before(&store, id.as_deref(), &name, "model")?.id, &Order::Model { name })
}

pub fn stop(Stop { id }: Stop) -> Result<()> {
    let store = super::open()?;
    store.order(&which::named(&store, id.as_deref(), "stop")?.id, &Order::Stop)
}
