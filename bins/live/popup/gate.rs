//! Popups for a `live-gate -- CMD` that has a session of its own, and so no launcher to open them.

use std::fs::File;
use std::io::stdout;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use fs2::FileExt;
use live_os::doorbell::Doorbell;
use live_os::home::Home;
use live_os::{env, lock, program, signals};
use live_store::Store;
use rustix::termios::{self, LocalModes};

use super::environment;
use super::pane::Pane;
use super::watch::{self, Host, POLL_INTERVAL};

const START_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Runs until the gate has its answer and sends `SIGTERM`.
pub fn run(home: &Home, session: &str) -> Result<()> {
    let store = Store::open(home)?;
    if env::tmux_pane().is_some_and(|pane| Pane(pane).runs(std::process::id() as i32)) {
        watch::start(home, session, Host::UserTmux);
        lock::wait_for_release(&store.home().keeper_lock(session));
    } else if environment::on_a_terminal() && environment::has_tmux() {
        let (bell, device) = (Doorbell::for_session(home, session)?, termios::ttyname(stdout(), Vec::new())?);
        let Ok(device) = File::open(std::ffi::OsStr::from_bytes(device.as_bytes())) else { return Ok(()) };
        while store.keeper_alive(session) {
            // Gates that run side by side take turns, or a key meant for one could answer another.
            if !store.open_request_ids(session)?.is_empty() && is_free() && device.try_lock_exclusive().is_ok() {
                return hold_terminal(home, session);
            }
            bell.wait(POLL_INTERVAL);
        }
    }
    Ok(())
}

/// Whether no shell, editor or pager is reading the terminal.
fn is_free() -> bool {
    let edits_lines = termios::tcgetattr(stdout()).is_ok_and(|now| now.local_modes.contains(LocalModes::ICANON));
    edits_lines && environment::in_foreground()
}

/// Only a `live-pty` can lend a bare terminal to the popup. This one runs a command that just waits.
fn hold_terminal(home: &Home, session: &str) -> Result<()> {
    let started = Arc::new(OnceLock::new());
    let signalled = Arc::clone(&started);
    signals::catch(&[libc::SIGTERM], move |caught| signals::send(*signalled.wait(), caught.signal))?;
    let mut pty = Command::new(program::sibling("live-pty")?);
    pty.args(["--no-rows", "--launched", "live-gate", "--", "sleep", &i32::MAX.to_string()]);
    let mut pty = pty.env(env::SESSION, session).env(env::HOME, home.path()).spawn().context("cannot run live-pty")?;
    started.get_or_init(|| pty.id() as i32);
    while !live_terminal::popup::can_recall(home, session) && pty.try_wait()?.is_none() {
        std::thread::sleep(START_POLL_INTERVAL);
    }
    watch::start(home, session, Host::LivePty);
    Ok(pty.wait().map(drop)?)
}
