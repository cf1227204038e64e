//! The private tmux, which lives for one popup.

use std::fs::File;
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, ensure};
use live_os::sync::locked;
use live_os::{env, process};
use live_terminal::Line;
use live_terminal::fd::CHUNK_BYTES;
use live_terminal::popup::{self, Popup};
use rustix::process::Signal;
use rustix::termios::{self, Winsize};

use super::Loan;
use crate::pty::emulator::Emulator;
use crate::pty::session::RunSession;

/// This tmux reads none of the user's settings, and its server exits when its only client does.
const START: &str = "-u -T RGB -f /dev/null start-server ; set -s exit-unattached on ; set -s escape-time 0 ; \
    set -g status off ; set -g prefix None ; set-hook -g client-resized";
/// tmux 3.2 closes a popup whenever its client reports a size, which a new client does once. So wait for that first.
const ON_SIZE: [&str; 3] = ["wait-for -S sized", ";", "new-session"];
const AWAIT_SIZE: [&str; 5] = [";", "if-shell", "-F", "#{m:3.2*,#{version}}", "wait-for sized"];

pub struct Running {
    client: i32,
    socket: PathBuf,
    terminal: File,
    /// What tmux has drawn on that terminal.
    picture: Emulator,
}

impl Running {
    pub fn stop(&self) {
        process::signal(self.client, Signal::KILL);
        let _ = std::fs::remove_file(&self.socket);
    }

    /// Returns the picture, cut to the new size.
    pub fn resize(&mut self, size: Winsize) -> Vec<Line> {
        self.picture.resize(size.ws_col.into(), size.ws_row.into());
        let _ = termios::tcsetwinsize(&self.terminal, size);
        self.picture.screen().lines
    }
}

/// Returns when tmux has ended. It is killed if the borrower disconnects first.
pub fn show(popup: Popup, borrower: &UnixStream, session: &RunSession, loan: &Loan) -> Result<()> {
    let mut slot = locked(&loan.tmux);
    ensure!(slot.is_none() && loan.terminals.holds_keyboard(), "another popup or program is using the terminal");
    let size = loan.terminals.size().context("the terminal has no size")?;
    let RunSession { home, id: session, .. } = session;
    // A unique name, since the previous popup's server may still be exiting.
    let socket =
        home.session_socket(session, &format!("tmux-{}", live_model::text::short_id(&live_model::text::new_id())))?;
    let (master, slave) = pty_process::blocking::open()?;
    let mut terminal = File::from(OwnedFd::from(master));
    termios::tcsetwinsize(&terminal, size)?;
    let copy = terminal.try_clone()?;
    let command = pty_process::blocking::Command::new("tmux").arg("-S").arg(&socket).args(START.split(' '));
    let command = command.args(ON_SIZE).args(popup::command(home, session, "mirror")?);
    let command = command.args(AWAIT_SIZE).args([";", "display-popup"]);
    let command = command.args(popup.arguments(home, session, (size.ws_col, size.ws_row))?).args([";", "kill-server"]);
    let command = command.env("TERM", "xterm-256color").env_remove("TMUX").env_remove(env::SESSION);
    let mut client = command.spawn(slave).context("cannot run tmux")?;
    let running = Running { client: client.id() as i32, socket, terminal: copy, picture: Emulator::new(false) };
    slot.insert(running).resize(size);
    drop(slot);
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &*borrower, &mut io::sink());
            loan.end();
        });
        relay_picture(&mut terminal, loan);
        let _ = borrower.shutdown(Shutdown::Read);
    });
    locked(&loan.tmux).take();
    Ok(client.wait().map(drop)?)
}

fn relay_picture(terminal: &mut File, loan: &Loan) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let count = match terminal.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(count) => count,
        };
        let lines = locked(&loan.tmux).as_mut().map(|running| {
            running.picture.feed(&buffer[..count]);
            running.picture.screen().lines
        });
        loan.set_picture(lines.unwrap_or_default());
    }
}
