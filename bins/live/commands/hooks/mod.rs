//! `live hooks`: settings that wire a plain agent, with no launcher.

mod installed;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use live_os::program::say;
use live_os::{home, lines};
use live_session::gate::guard;
use live_store::Gating;

use crate::output;
pub use installed::Installed;

/// Record and gate an agent that you start without live
#[derive(clap::Args)]
#[command(after_help = "Examples:
  live hooks claude --install   add the hooks to ~/.claude/settings.json
  live hooks claude --remove    take them out again
  live hooks codex              only print them")]
pub struct Args {
    /// An agent with hooks, such as claude, codex, gemini or opencode
    agent: String,
    /// Add the hooks to the agent's own settings, in place of any earlier ones
    #[arg(long)]
    install: bool,
    /// Remove the hooks from the agent's own settings
    #[arg(long, conflicts_with_all = ["install", "no_permissions", "agent_rules"])]
    remove: bool,
    /// Record, and leave approvals to the agent
    #[arg(long)]
    no_permissions: bool,
    /// Ask only where the agent's own rules would have asked
    #[arg(long, conflicts_with = "no_permissions")]
    agent_rules: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (agent, gating) =
        (live_agents::with_hooks(&args.agent)?, Gating::chosen(args.no_permissions, args.agent_rules));
    // Also before an edit, so that a gating that the agent lacks is not blamed on its file.
    let settings = agent.drop_in_settings(gating)?;
    if !args.install && !args.remove {
        return Ok(writeln!(std::io::stdout(), "{}", settings.trim_end())?);
    }
    let store = super::open()?;
    guard::require_outside_gated_session(
        &store,
        if args.install { "live hooks --install" } else { "live hooks --remove" },
    )?;
    if let Some(file) = agent.drop_in_plugin(None) {
        return edit_plugin(agent.profile().commands[0], &file?, (!args.remove).then_some((&settings, gating)));
    }
    let drop_in = agent.drop_in().context("this agent has no drop-in hooks")?;
    let (file, mut installed) = (drop_in.file(None)?, Installed::open(store.home())?);
    let (shown, command) = (output::path(&file), agent.profile().commands[0]);
    if args.remove {
        match installed.remove(drop_in, &file)? {
            true => say(format_args!("removed live's hooks from {shown}")),
            false => say(format_args!("{shown} has no hooks of live")),
        }
        let others = live_agents::drop_ins(agent, &std::env::current_dir().unwrap_or_default());
        others.iter().for_each(|(other, _)| say(format_args!("{} still has some", output::path(other))));
        return Ok(());
    }
    match installed.add(drop_in, &file, gating)? {
        Some(changes) => {
            say(format_args!("added live's hooks to {shown}; `live hooks {command} --remove` undoes this"));
            changes
                .iter()
                .filter_map(|change| change.replacement())
                .for_each(|what| say(format_args!("changed {what}")));
        }
        None => say(format_args!("{shown} has live's hooks already")),
    }
    let effect = effect(gating);
    match drop_in.ignores(&lines::read_file_exactly(&file)?) {
        Some(why) => say(format_args!("`{command}` is NOT {effect} yet: it ignores this whole file, since {why}")),
        None => say(format_args!("`{command}` is {effect} from its next start")),
    }
    Ok(())
}

fn effect(gating: Gating) -> &'static str {
    if gating == Gating::Off { "recorded" } else { "recorded and gated" }
}

/// Writes a drop-in that is a file of its own, or removes it.
fn edit_plugin(command: &str, file: &Path, wanted: Option<(&str, Gating)>) -> Result<()> {
    let shown = output::path(file);
    let Some((text, gating)) = wanted else {
        match live_agents::remove_drop_in(file).with_context(|| format!("cannot remove {shown}"))? {
            true => say(format_args!("removed live's plugin, {shown}")),
            false => say(format_args!("live has no plugin at {shown}")),
        }
        return Ok(());
    };
    ensure!(!file.exists() || live_agents::is_drop_in(file), "{shown} is a file of your own; rename it first");
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    home::replace_file(file, text.as_bytes())?;
    say(format_args!("added live's plugin as {shown}; `live hooks {command} --remove` undoes this"));
    say(format_args!("`{command}` is {} from its next start", effect(gating)));
    Ok(())
}
