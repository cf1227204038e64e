//! Running a wired agent in its own terminal, under `live-pty`.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use libc::{SIGCONT, SIGHUP, SIGKILL};
use live_agents::Launch;
use live_os::signals::{self, Caught};
use live_os::{env, part, process, program, suspend};
use live_session::keeper::{Driver, Keeper};
use live_store::Store;
use live_terminal::Terminal;
use rustix::stdio::stdin;
use rustix::termios;

use super::starter::Starter;

/// Runs the agent on this process's terminal, or on the starter's, and exits with its status.
pub fn run(
    launch: &Launch,
    store: &Store,
    keeper: Keeper,
    driver: Box<dyn Driver>,
    starter: Option<Starter>,
) -> Result<u8> {
    let settings = termios::tcgetattr(stdin()).ok();
    let status = keep(launch, store, keeper, driver, part::command("live-pty")?, starter)?;
    if status.signal() == Some(SIGKILL) {
        settings.inspect(live_terminal::restore);
    }
    Ok(signals::exit_like(status))
}

/// Runs the agent with no real terminal, until one attaches.
pub fn run_detached(
    launch: &Launch,
    store: &Store,
    keeper: Keeper,
    driver: Box<dyn Driver>,
    starter: Option<Starter>,
) -> Result<u8> {
    let mut pty = part::command("live-pty")?;
    pty.arg("--detached");
    // A service or a cron job names no terminal.
    if env::text("TERM").is_none_or(|name| name == "dumb") {
        pty.env("TERM", "xterm-256color");
    }
    keep(launch, store, keeper, driver, pty, starter).map(program::status_code)
}

fn keep(
    launch: &Launch,
    store: &Store,
    mut keeper: Keeper,
    driver: Box<dyn Driver>,
    mut pty: Command,
    starter: Option<Starter>,
) -> Result<ExitStatus> {
    let started = Arc::new(OnceLock::new());
    let signalled = Arc::clone(&started);
    signals::catch(signals::RELAYED, move |heard| pass_on(heard, *signalled.wait()))?;
    let terminal = Terminal::of(&launch.home, &launch.session)?;
    if let Some(starter) = &starter {
        let link = process::pass_descriptor(&mut pty, &starter.link);
        pty.args(["--starter", &link.to_string()]);
    }
    pty.args(["--launched", &store.session(&launch.session)?.agent]);
    pty.args((!launch.record_rows).then_some("--no-rows")).arg("--").arg(name_to_run(launch)).args(&launch.args);
    pty.envs(launch.env.iter().cloned()).current_dir(&launch.cwd);
    let pty = pty.spawn().context("cannot start live-pty")?.id() as i32;
    // The starter must see the link close if `live-pty` dies.
    drop(starter);
    started.get_or_init(|| pty);
    keeper.serve(driver, move || terminal.hang_up(pty))?;
    store.release_memory();
    let status = signals::wait_through_stops(pty, |_| {
        suspend::stop_between_writes();
        signals::send(pty, SIGCONT);
    })?;
    keeper.end(store, Some(program::status_code(status).into()));
    Ok(status)
}

/// The terminal sends its signals to `live-pty` directly, but SIGHUP may reach only this process.
fn pass_on(Caught { signal, sender }: Caught, pty: i32) {
    if sender != pty && (sender != 0 || signal == SIGHUP) {
        signals::send(pty, signal);
    }
}

/// A command on the `PATH` sees its bare name as its first argument, as it does from a shell.
fn name_to_run(launch: &Launch) -> &OsStr {
    let same_path = !launch.sets_var("PATH");
    let found = |name: &&OsStr| same_path && program::find(name).is_ok_and(|path| path == launch.program);
    launch.program.file_name().filter(found).unwrap_or(launch.program.as_os_str())
}
