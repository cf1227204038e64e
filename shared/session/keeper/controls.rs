//! The orders that stand in for the agent's keyboard: its slash commands, and plan mode.

use anyhow::{Result, ensure};

use super::driver::{Context, Driver};
use live_model::slash::{COMMANDS, Invocation, SlashCommand};
use live_model::text;
use live_store::Store;

/// The commands that a session's agent runs now.
pub fn commands(store: &Store, session: &str) -> Result<Vec<SlashCommand>> {
    Ok(store.note(session, COMMANDS)?.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
}

pub fn run_command(context: &Context, driver: &mut dyn Driver, text: &str) -> Result<()> {
    let (command, known) = (Invocation::parse(text)?, commands(&context.store, &context.session)?);
    ensure!(!known.is_empty(), "this session takes no commands");
    ensure!(command.is_among(&known), "the agent has no command /{}", text::one_line(&command.name, 60));
    require_no_turn(context)?;
    driver.run_command(context, &command)
}

pub fn switch_plan(context: &Context, driver: &mut dyn Driver, on: bool) -> Result<()> {
    let session = context.store.session(&context.session)?;
    ensure!(session.can_plan, "this session cannot switch plan mode");
    if session.is_planning() == on {
        return Ok(());
    }
    require_no_turn(context)?;
    driver.switch_plan(context, on)
}

/// A plan that waits for its answer between two turns is no obstacle.
fn require_no_turn(context: &Context) -> Result<()> {
    let is_working = context.store.summary(&context.session)?.attributes.working;
    ensure!(!is_working, "the agent is working; wait for its turn to end, or stop it");
    Ok(())
}
