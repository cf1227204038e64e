//! Lending the real terminal to the popup, for as long as that is open.
//!
//! A private tmux draws the popup over a mirror of the command's screen, on a terminal of its own. Only
//! its picture reaches the real one, so tmux changes no mode there and asks it nothing. Keys go past
//! tmux to the popup, as the terminal sent them.

mod cover;
mod keyboard;
mod scan;
mod tmux;

use std::io::{BufRead, BufReader};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Context, Result};
use live_os::lines;
use live_os::sync::locked;
use live_terminal::popup::{self, Borrow};

use crate::Place;
use crate::relay::Relay;
use crate::socket::Listening;

#[derive(Default)]
pub struct Loan {
    /// Take it after the relay's `drawing`, and before its emulator.
    screen: Mutex<cover::Screen>,
    keyboard: Mutex<keyboard::Keyboard>,
    tmux: Mutex<Option<tmux::Running>>,
}

pub fn listen(place: &Place, relay: &Arc<Relay>) -> Result<Option<Listening>> {
    if !place.is_agent || relay.console.is_none() {
        return Ok(None);
    }
    let path = place.home.session_socket(&place.session, popup::SOCKET)?;
    let _ = std::fs::remove_file(&path);
    let listener = UnixListener::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
    let (place, relay) = (place.clone(), Arc::clone(relay));
    thread::spawn(move || {
        for client in listener.incoming().map_while(Result::ok) {
            let (place, relay) = (place.clone(), Arc::clone(&relay));
            thread::spawn(move || {
                if let Err(error) = serve(&client, &place, &relay) {
                    place.home.log(format_args!("cannot lend the terminal to the popup: {error:#}"));
                }
                client.shutdown(Shutdown::Both)
            });
        }
    });
    Ok(Some(Listening(path)))
}

fn serve(client: &UnixStream, place: &Place, relay: &Relay) -> Result<()> {
    let mut reader = BufReader::new(client);
    match serde_json::from_slice(&lines::read_line(&mut reader)?.context("no request")?)? {
        Borrow::Screen(popup) => tmux::show(popup, client, place, relay),
        Borrow::Keyboard => relay.lend_keyboard(client, reader.lines().map_while(Result::ok)),
        Borrow::RecallKey => relay.lend_recall_key(client),
    }
}

impl Relay {
    /// Takes the terminal back at once, before the command is suspended or after it has ended.
    pub fn end_loan(&self) {
        self.set_picture_wanted(false);
        locked(&self.loan.tmux).iter().for_each(tmux::Running::stop);
    }
}
