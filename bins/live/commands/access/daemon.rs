//! `live daemon`: the server, in the foreground or as a service.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use live_os::{env, program};

use crate::commands::service::Service;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  live daemon --dir ~/code --dir ~/notes   in the foreground
  live daemon --install --dir ~/code       as a service, now and at each login
  live daemon --remove")]
pub struct Args {
    /// A folder in which the page may start sessions. Repeat it for more
    #[arg(long = "dir", value_name = "D")]
    folders: Vec<PathBuf>,
    /// Write and start a systemd or launchd service, with this shell's PATH
    #[arg(long)]
    install: bool,
    /// Stop and remove that service. Running sessions go on
    #[arg(long, conflicts_with_all = ["install", "folders"])]
    remove: bool,
}

pub fn run(args: Args) -> Result<()> {
    let home = super::guarded_store("`live daemon`")?.home().clone();
    if args.install {
        return Service::of_this_system()?.install(&home, &args.folders);
    } else if args.remove {
        match &Service::of_this_system()?.remove()?[..] {
            [] => program::say("no service is installed"),
            done => done.iter().for_each(program::say),
        }
        return Ok(());
    }
    let server = program::sibling("live-serve")?;
    let mut command = Command::new(&server);
    for folder in &args.folders {
        command.arg("--dir").arg(folder);
    }
    Err(command.env_remove(env::SESSION).exec()).with_context(|| format!("cannot run {}", server.display()))
}
