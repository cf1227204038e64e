//! `live daemon`: the server in the foreground.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use live_os::{env, program};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  live daemon --dir ~/code --dir ~/notes")]
pub struct Args {
    /// A folder in which the page may start sessions. Repeat it for more
    #[arg(long = "dir", value_name = "D")]
    folders: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    drop(super::guarded_store("`live daemon`")?);
    let server = program::sibling("live-serve")?;
    let mut command = Command::new(&server);
    for folder in &args.folders {
        command.arg("--dir").arg(folder);
    }
    Err(command.env_remove(env::SESSION).exec()).with_context(|| format!("cannot run {}", server.display()))
}
