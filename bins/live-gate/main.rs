//! `live-gate`: holds a tool call, or a command, until someone answers. Every failure is a denial.

#![no_main]

mod command;
mod hook;
mod popups;
mod relay;

use std::ffi::OsString;
use std::io::Write;

use anyhow::anyhow;
use live_os::{entry, program};

const HELP: &str = "Hold a command, or an agent's tool call, until someone allows it.

Usage: live-gate -- CMD...
       live-gate AGENT < PAYLOAD

With --, it asks through the popup, the page and `live allow`, then runs CMD. On anything but an
allow it exits with 77 and runs nothing. Outside a session it makes its own.
With an agent's name, it is that agent's hook: the payload on stdin, the agent's reply on stdout.

Examples:
  live-gate -- terraform apply
  LIVE_APPROVAL_TIMEOUT=60 live-gate -- ./migrate.sh || echo 'not allowed'
  live hooks claude                      print settings that call it
";

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: i32, arguments: entry::Arguments) -> i32 {
    // SAFETY: these are the arguments of C's `main`.
    unsafe { entry::run(count, arguments, run) }
}

fn run(args: Vec<OsString>) -> u8 {
    let print =
        |text: &str| program::status(std::io::stdout().write_all(text.as_bytes()).map(|()| 0).map_err(Into::into));
    match args.split_first().map(|(first, rest)| (first.to_string_lossy(), rest)) {
        Some((first, _)) if first == "-h" || first == "--help" => print(HELP),
        Some((first, _)) if first == "-V" || first == "--version" => {
            print(concat!("live-gate ", env!("CARGO_PKG_VERSION"), "\n"))
        }
        Some((first, command)) if first == "--" => command::run(command),
        Some((agent, rest)) => hook::run(&agent, rest.iter().map(|arg| arg.to_string_lossy().into()).collect()),
        None => {
            program::print_error(&anyhow!("usage: live-gate -- CMD..., or live-gate AGENT < PAYLOAD"));
            hook::REFUSED
        }
    }
}
