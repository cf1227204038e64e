//! The other programs in this executable. `live_os::part` says why they are here.

use std::process::ExitCode;

use live_os::part;

use crate::{channel, pty, serve, tail_rollout, typer};

/// Runs the program that this process was started as, unless that is `live` itself.
pub fn run() -> Option<ExitCode> {
    let name = part::own_name()?;
    let main = match name.as_str() {
        "live-channel" => channel::main,
        "live-pty" => pty::main,
        "live-serve" => serve::main,
        "live-tail-rollout" => tail_rollout::main,
        "live-typer" => typer::main,
        _ => return None,
    };
    part::show_as(&name);
    Some(main())
}
