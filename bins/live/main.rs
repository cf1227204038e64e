//! `live`: runs a session, or a command on the sessions.

mod briefing;
mod cli;
mod commands;
mod join;
mod launch;
mod output;
mod popup;
mod render;
mod typed;

use std::process::ExitCode;

use clap::CommandFactory;

fn main() -> ExitCode {
    let cli = match cli::parse() {
        Ok(cli) => cli,
        Err(error) => {
            live_os::program::print_error(&error);
            return cli::USAGE.into();
        }
    };
    live_os::program::exit(match cli.command {
        Some(command) => commands::run(command, cli::Cli::command),
        None => launch::run(cli.launch).or_else(cli::suggest_command),
    })
}
