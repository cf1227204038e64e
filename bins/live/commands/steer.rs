//! `live send`, `interrupt`, `model` and `stop`.

use anyhow::Result;
use live_model::person::Person;
use live_model::text;
use live_os::env;
use live_session::gate::guard;
use live_store::{Message, Order};

/// Send a message to a session's agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live send 9c41 'run the tests before you commit'")]
pub struct Send {
    /// The session, or a unique prefix of its id
    id: String,
    /// The message. Several words are joined with spaces
    #[arg(required = true, allow_hyphen_values = true)]
    text: Vec<String>,
}

/// End the agent's turn, and withdraw its requests
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live interrupt 9c41")]
pub struct Interrupt {
    /// The session, or a unique prefix of its id
    id: String,
}

/// Switch a session to another model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live model 9c41 opus")]
pub struct Model {
    /// The session, or a unique prefix of its id
    id: String,
    /// The model, as the agent names it
    name: String,
}

/// End a session
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live stop 9c41")]
pub struct Stop {
    /// The session, or a unique prefix of its id
    id: String,
}

pub fn send(Send { id, text }: Send) -> Result<()> {
    let store = super::open()?;
    // A gated agent must not speak in its owner's name.
    let by_owner = guard::require_outside_gated_session(&store, "live send").is_ok();
    let from = if by_owner { Person::owner(env::owner_name()) } else { Person::agent(env::owner_name()) };
    let message = Message { id: text::new_id(), from, text: text.join(" ") };
    store.send(&store.find_session(&id)?.id, message)
}

pub fn interrupt(Interrupt { id }: Interrupt) -> Result<()> {
    order(&id, &Order::Interrupt)
}

pub fn model(Model { id, name }: Model) -> Result<()> {
    order(&id, &Order::Model { name })
}

pub fn stop(Stop { id }: Stop) -> Result<()> {
    order(&id, &Order::Stop)
}

fn order(id: &str, order: &Order) -> Result<()> {
    let store = super::open()?;
    store.order(&store.find_session(id)?.id, order)
}
