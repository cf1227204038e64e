//! Where the popup's keys come from, and how those of the draft get on to the agent.

use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use anyhow::Result;
use live_model::clock::Millis;
use live_os::home::Home;
use live_terminal::keys::{self, Key, PASTE_START, Press};
use live_terminal::popup::{Borrow, Taken};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::pane::Pane;

/// How long the rest of an escape sequence, or of a paste, may take to arrive.
const SEQUENCE_PATIENCE: Millis = 30;
const PASTE_PATIENCE: Millis = 3000;
/// A longer paste is passed on in pieces.
const MAX_UNDECODED_BYTES: usize = 16 << 20;

enum Route {
    /// The user's tmux types into the popup, and is asked to type into the pane.
    Pane(Pane),
    /// `live-pty` sends the real terminal's bytes past the private tmux, which would rewrite them.
    Loan(UnixStream),
}

pub struct Keyboard {
    input: OwnedFd,
    route: Route,
    undecoded: Vec<u8>,
    /// Bytes that became keys, and that `live-pty` has not been told of.
    decoded: usize,
    pub last_input: Millis,
    pub closed: bool,
}

impl Keyboard {
    pub fn open(home: &Home, session: &str, pane: Option<Pane>) -> Result<Self> {
        let (input, route) = match pane {
            Some(pane) => (std::io::stdin().as_fd().try_clone_to_owned()?, Route::Pane(pane)),
            None => {
                let loan = Borrow::Keyboard.send(home, session)?;
                (loan.try_clone()?.into(), Route::Loan(loan))
            }
        };
        Ok(Self { input, route, undecoded: Vec::new(), decoded: 0, last_input: 0, closed: false })
    }

    /// Whether a key that arrives while the popup closes would be lost.
    pub fn is_lossy(&self) -> bool {
        matches!(self.route, Route::Pane(_))
    }

    /// When the start of a key, if one has arrived, is taken for a whole one.
    pub fn flush_at(&self) -> Option<Millis> {
        let patience =
            if self.undecoded.starts_with(PASTE_START.as_bytes()) { PASTE_PATIENCE } else { SEQUENCE_PATIENCE };
        (!self.undecoded.is_empty()).then_some(self.last_input + patience)
    }

    /// The keys that have arrived. It does not wait.
    pub fn read(&mut self, now: Millis) -> Vec<Press> {
        let mut chunk = [0; 1 << 16];
        while !self.closed && self.undecoded.len() < MAX_UNDECODED_BYTES && self.is_readable() {
            match rustix::io::read(&self.input, &mut chunk) {
                Ok(0) | Err(_) => self.closed = true,
                Ok(count) => {
                    self.undecoded.extend(&chunk[..count]);
                    self.last_input = now;
                }
            }
        }
        let flush = self.flush_at().is_some_and(|at| now >= at) || self.undecoded.len() >= MAX_UNDECODED_BYTES;
        let (presses, used) = keys::decode(&self.undecoded, flush);
        self.undecoded.drain(..used);
        self.decoded += used;
        presses
    }

    fn is_readable(&self) -> bool {
        poll(&mut [PollFd::new(&self.input, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
    }

    /// Sends keys on to the agent. The others that were read have been used up.
    pub fn pass_on(&mut self, presses: &[Press]) -> Result<()> {
        let bytes = std::mem::take(&mut self.decoded);
        match &mut self.route {
            Route::Loan(_) if bytes == 0 && presses.is_empty() => Ok(()),
            Route::Loan(loan) => {
                let taken = Taken { bytes, for_agent: presses.iter().map(|press| press.raw.as_str()).collect() };
                Ok(loan.write_all(format!("{}\n", serde_json::to_string(&taken)?).as_bytes())?)
            }
            Route::Pane(pane) => {
                presses.chunk_by(|a, b| a.key != Key::Paste && b.key != Key::Paste).try_for_each(|run| {
                    if run[0].key == Key::Paste {
                        let mut pasted = String::new();
                        run[0].edit(&mut pasted);
                        return pane.paste(&pasted);
                    }
                    // The agent may not know the encoding that the popup asked for, but every one knows Ctrl-J.
                    let keys = run.iter().map(|press| if press.key == Key::NewLine { "\n" } else { &press.raw });
                    pane.type_keys(&keys.collect::<String>())
                })
            }
        }
    }
}

impl AsFd for Keyboard {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.input.as_fd()
    }
}
