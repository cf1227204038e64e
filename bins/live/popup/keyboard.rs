//! Reading the popup's keys, and forwarding those meant for the agent's draft.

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
const SEQUENCE_TIMEOUT: Millis = 30;
const PASTE_TIMEOUT: Millis = 3000;
/// A longer paste is passed on in pieces.
const MAX_UNDECODED_BYTES: usize = 16 << 20;

enum KeySource {
    /// The user's tmux types into the popup, and is asked to type into the pane.
    Pane(Pane),
    /// `live-pty` sends the real terminal's bytes directly, since the private tmux would rewrite them.
    Loan(UnixStream),
}

pub struct Keyboard {
    input: OwnedFd,
    source: KeySource,
    undecoded: Vec<u8>,
    /// Bytes that became keys, and that `live-pty` has not been told of.
    decoded: usize,
    pub last_input: Millis,
    pub closed: bool,
}

impl Keyboard {
    pub fn open(home: &Home, session: &str, pane: Option<Pane>) -> Result<Self> {
        let (input, source) = match pane {
            Some(pane) => (std::io::stdin().as_fd().try_clone_to_owned()?, KeySource::Pane(pane)),
            None => {
                let loan = Borrow::Keyboard.send(home, session)?;
                (loan.try_clone()?.into(), KeySource::Loan(loan))
            }
        };
        Ok(Self { input, source, undecoded: Vec::new(), decoded: 0, last_input: 0, closed: false })
    }

    /// Whether a key that arrives while the popup closes would be lost.
    pub fn is_lossy(&self) -> bool {
        matches!(self.source, KeySource::Pane(_))
    }

    /// When to stop waiting for the rest of an incomplete key, if there is one.
    pub fn flush_at(&self) -> Option<Millis> {
        let timeout = if self.undecoded.starts_with(PASTE_START.as_bytes()) { PASTE_TIMEOUT } else { SEQUENCE_TIMEOUT };
        (!self.undecoded.is_empty()).then_some(self.last_input + timeout)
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

    /// Forwards these keys to the agent, and marks all other keys read so far as consumed.
    pub fn pass_on(&mut self, presses: &[Press]) -> Result<()> {
        let bytes = std::mem::take(&mut self.decoded);
        match &mut self.source {
            KeySource::Loan(_) if bytes == 0 && presses.is_empty() => Ok(()),
            KeySource::Loan(loan) => {
                let taken = Taken { bytes, for_agent: presses.iter().map(|press| press.raw.as_str()).collect() };
                Ok(loan.write_all(format!("{}\n", serde_json::to_string(&taken)?).as_bytes())?)
            }
            KeySource::Pane(pane) => {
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
