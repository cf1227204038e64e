//! Lending the real terminal to the popup, for as long as that is open.
//!
//! A private tmux draws the popup over a mirror of the command's screen, on a terminal of its own. Only
//! its picture reaches the real one, so tmux changes no mode there and asks it nothing. Keys bypass
//! tmux, and reach the popup as the terminal sent them.

mod cover;
mod keyboard;
mod tmux;

use std::io::{BufRead, BufReader};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use live_os::lines;
use live_os::sync::locked;
use live_terminal::popup::{self, Borrow};

use crate::pty::listening::Listening;
use crate::pty::session::RunSession;
use crate::pty::terminals::Terminals;

pub struct Loan {
    terminals: Arc<Terminals>,
    /// Lock order: `Terminals::drawing`, this, then the emulator.
    screen: Mutex<cover::Screen>,
    keyboard: Mutex<keyboard::Keyboard>,
    tmux: Mutex<Option<tmux::Running>>,
}

pub fn listen(session: &RunSession, loan: &Arc<Loan>) -> Result<Option<Listening>> {
    if !session.is_agent || loan.terminals.pty.is_none() {
        return Ok(None);
    }
    let path = session.home.session_socket(&session.id, popup::SOCKET)?;
    let (session, loan) = (session.clone(), Arc::clone(loan));
    let listening = Listening::start(path, move |client| {
        if let Err(error) = serve(&client, &session, &loan) {
            session.home.log(format_args!("cannot lend the terminal to the popup: {error:#}"));
        }
        let _ = client.shutdown(Shutdown::Both);
    });
    listening.map(Some)
}

fn serve(client: &UnixStream, session: &RunSession, loan: &Loan) -> Result<()> {
    let mut reader = BufReader::new(client);
    match serde_json::from_slice(&lines::read_line(&mut reader)?.context("no request")?)? {
        Borrow::Screen(popup) => tmux::show(popup, client, session, loan),
        Borrow::Keyboard => loan.lend_keyboard(client, reader.lines().map_while(Result::ok)),
        Borrow::RecallKey => loan.lend_recall_key(client),
    }
}

impl Loan {
    pub fn new(terminals: Arc<Terminals>) -> Self {
        Self { terminals, screen: Mutex::default(), keyboard: Mutex::default(), tmux: Mutex::default() }
    }

    /// Takes the terminal back at once, before the command is suspended or after it has ended.
    pub fn end(&self) {
        self.set_picture_wanted(false);
        locked(&self.tmux).iter().for_each(tmux::Running::stop);
    }
}
