//! `live`: runs a session, or a command on the sessions.

mod attach;
mod briefing;
mod channel;
mod cli;
mod commands;
mod confirm;
mod join;
mod launch;
mod meter;
mod mistakes;
mod output;
mod parts;
mod popup;
mod pty;
mod render;
mod serve;
mod standing;
mod tail_rollout;
mod typed;
mod typer;
mod usage;
mod user_file;
mod which;

use std::process::ExitCode;

use clap::CommandFactory;

use usage::Usage;

fn main() -> ExitCode {
    parts::run().unwrap_or_else(run)
}

fn run() -> ExitCode {
    let outcome = cli::parse().and_then(|cli| match cli.command {
        Some(command) => commands::run(command, cli::Cli::command),
        None => {
            mistakes::check_option_order(&cli.launch.command, cli::Cli::command)?;
            launch::run(cli.launch).or_else(|error| mistakes::suggest_command(error, &cli::Cli::command()))
        }
    });
    match outcome {
        Err(error) if error.is::<Usage>() => {
            live_os::program::print_error(&error);
            Usage::STATUS.into()
        }
        outcome => live_os::program::exit(outcome),
    }
}
