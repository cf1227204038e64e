//! What to join. Every user of the machine can read a command line, so a link need not be on one.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use live_os::env;
use live_os::home::Home;
use live_store::Store;

const VARIABLE: &str = "LIVE_LINK";
const MAX_LINK_BYTES: u64 = 4096;

/// The id or link for `live COMMAND`: its argument, or else `LIVE_LINK`, or else the first line of stdin.
/// An empty line, or none, means the default session.
pub fn resolve(command: &str, argument: Option<String>) -> Result<String> {
    match argument {
        Some(link) if link.contains('#') => {
            // Running again without the argument takes the secret out of the process list.
            let error = Command::new(std::env::current_exe()?).arg(command).env(VARIABLE, link).exec();
            Err(error).context("cannot run live again")
        }
        Some(target) if target == "-" => read_line(),
        Some(target) => Ok(target),
        None => env::text(VARIABLE).map_or_else(read_line, Ok),
    }
}

fn read_line() -> Result<String> {
    let stdin = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    if stdin.is_terminal() {
        eprint!("Paste a link or a session's id, or press Enter for this project's session: ");
    }
    let mut line = String::new();
    // One byte at a time, since the lines after this one belong to the prompt.
    BufReader::with_capacity(1, stdin).take(MAX_LINK_BYTES).read_line(&mut line).context("cannot read the link")?;
    if line.trim().is_empty() {
        let session = crate::which::session(&Store::open(&Home::from_env()?)?, None);
        return Ok(session.with_context(|| format!("name a session, or give a link on stdin or in {VARIABLE}"))?.id);
    }
    Ok(line.trim().into())
}
