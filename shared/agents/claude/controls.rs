//! Slash commands and plan mode, in a Claude that runs in its own terminal.

use anyhow::{Context as _, Result, ensure};

use super::plugin::Steering;
use super::status::{self, Status};
use crate::{interrupt, mode_key};
use live_capture::claude::controls::COMMAND_TAKEN;
use live_capture::claude::notes::PLUGIN_LOADED;
use live_model::slash::Invocation;
use live_model::text;
use live_session::keeper::Context;
use live_store::Change;

/// The modes that Shift-Tab comes back to.
pub const WORKING_MODES: &str = "default acceptEdits auto bypassPermissions";

pub fn run_command(context: &Context, steering: &mut Steering, command: &Invocation) -> Result<()> {
    // The command would wait unseen behind the dialog.
    ensure!(
        status::read(context).is_none_or(|report| report.status != Status::Waiting),
        "claude is showing a dialog; answer that first"
    );
    context.record(vec![Change::forget(COMMAND_TAKEN)])?;
    steering.run(command)?;
    interrupt::wait_until(interrupt::TIMEOUT, || Ok(context.note(COMMAND_TAKEN)?.is_some()))?;
    let refusal = context.note(COMMAND_TAKEN)?.context("claude has not taken the command yet; look at its terminal")?;
    ensure!(refusal.is_empty(), "claude refused: {}", text::one_line(&refusal, 300));
    Ok(())
}

/// A plugin cannot set the mode, but it reports each change.
pub fn enter_mode(context: &Context, wanted: &str) -> Result<()> {
    ensure!(context.note(PLUGIN_LOADED)?.is_some(), "claude has not loaded live's plugin");
    let is_at_prompt = || status::read(context).is_some_and(|report| report.status == Status::Idle);
    // Its status trails the end of a turn.
    interrupt::wait_until(interrupt::TIMEOUT / 5, || Ok(is_at_prompt()))?;
    let mode = || Ok(context.store.session(&context.session)?.permission_mode.filter(|_| is_at_prompt()));
    mode_key::step_to(&context.terminal()?, wanted, mode)
}
