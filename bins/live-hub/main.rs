//! `live-hub`: many machines and a team, in one inbox. It mirrors their logs and relays what people do, and decides nothing.

mod admin;
mod backend;
mod chores;
mod connections;
mod database;
mod db;
mod hub;
mod link;
mod links;
mod metrics;
mod push;
mod relay;
mod requests;
mod routes;
mod serve;
mod store;
mod topics;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use live_os::program;

const EXAMPLES: &str = "Examples:
  live-hub serve --listen 127.0.0.1:8700 --url https://hub.example.com --dir /var/lib/live-hub
  live-hub serve --listen 0.0.0.0:443 --cert chain.pem --key key.pem --database postgres://live@db/live
  live-hub invite ops --admin --dir /var/lib/live-hub
  live-hub audit --dir /var/lib/live-hub > audit.jsonl";

/// One page, one inbox and one phone pairing for many machines and a team. Machines come with `live hub join`.
#[derive(Parser)]
#[command(name = "live-hub", version, after_help = EXAMPLES, max_term_width = 110)]
struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Database")]
    database: database::Database,
}

#[derive(Subcommand)]
enum Command {
    /// Run a hub
    Serve(serve::Args),
    #[command(flatten)]
    Admin(admin::Command),
}

fn main() -> ExitCode {
    let Args { command, database } = Args::parse();
    let done = match command {
        Command::Serve(args) => serve::run(args, database),
        Command::Admin(command) => admin::run(command, database),
    };
    program::exit(done.map(|()| 0))
}
