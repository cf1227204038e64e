//! `live-serve`: the page and the HTTP API, on loopback. Recording and approvals work without it.

mod app;
mod backend;
mod catalog;
mod changes;
mod closed_pushes;
mod housekeeping;
mod http;
mod hub;
mod hub_line;
mod lifecycle;
mod notify;
mod passes;
mod pool;
mod presence;
mod reaper;
mod route;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use live_os::home::Home;
use live_os::program;
use live_session::gate::guard;
use live_session::server;
use live_store::Store;

const EXAMPLES: &str = "Examples:
  live-serve --dir ~/code     the same as `live daemon --dir ~/code`
  live-serve --routes";

/// The server behind live's page. `live` starts it when it is needed; `live daemon` runs it in the foreground.
#[derive(Parser)]
#[command(name = "live-serve", version, after_help = EXAMPLES)]
struct Args {
    /// A folder in which the page may start sessions
    #[arg(long = "dir", value_name = "D")]
    folders: Vec<PathBuf>,
    /// Print each route's method, path and least role
    #[arg(long)]
    routes: bool,
    #[arg(long, hide = true)]
    on_demand: bool,
}

pub fn main() -> ExitCode {
    program::exit(run(Args::parse()).map(|()| 0))
}

fn run(args: Args) -> Result<()> {
    if args.routes {
        return live_api::describe_routes::<app::App>()
            .iter()
            .try_for_each(|route| Ok(writeln!(std::io::stdout(), "{route}")?));
    }
    let home = Home::from_env()?;
    if args.on_demand {
        let result = lifecycle::inherit(&home)
            .and_then(|(server, _lock, listener)| lifecycle::run(&home, server, listener, Vec::new()));
        return result.inspect_err(|error| home.log(format_args!("the server stopped: {error:#}")));
    }
    let folders = args.folders.iter().map(|path| folder(path)).collect::<Result<Vec<_>>>()?;
    guard::require_outside_gated_session(&Store::open(&home)?, "`live-serve`")?;
    let (server, _lock, listener) = server::take_over(&home)?;
    program::say(format_args!("serving {} (`live open` signs you in; Ctrl-C stops)", server.url()));
    for folder in &folders {
        program::say(format_args!("the page can start sessions in {}", folder.display()));
    }
    lifecycle::run(&home, server, listener, folders)
}

fn folder(path: &Path) -> Result<PathBuf> {
    let found = path.canonicalize().with_context(|| format!("cannot use the folder {}", path.display()))?;
    ensure!(found.is_dir(), "{} is not a folder", path.display());
    Ok(found)
}
