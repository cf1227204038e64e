//! Copying bytes between the real terminal and the command's. The emulator gets a copy.
//!
//! Every key goes through [`Loan::route_keys`], and all output through [`Relay::relay_output`].

use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use live_os::sync::locked;
use rustix::termios::{self, Winsize};

use crate::console::Console;
use crate::fd::{self, CHUNK_BYTES, MAX_LEFTOVER_BYTES};
use crate::loan::Loan;
use crate::terminals::Terminals;

const DEFAULT_SIZE: Winsize = Winsize { ws_col: 100, ws_row: 30, ws_xpixel: 0, ws_ypixel: 0 };
/// Keys that the rest of a pipeline leaves unread for this long go to the command.
const UNCLAIMED_KEYS_TIMEOUT: Duration = Duration::from_millis(100);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(5);

pub enum KeyboardEvent {
    /// Keys have arrived that no other program of the pipeline reads.
    KeysWaiting,
    Closed,
}

pub struct Relay {
    pub terminals: Arc<Terminals>,
    pub loan: Arc<Loan>,
}

impl Relay {
    pub fn open(detached: bool, record_rows: bool) -> Result<Self> {
        let terminals = Arc::new(Terminals::open(detached, record_rows)?);
        let relay = Self { loan: Arc::new(Loan::new(Arc::clone(&terminals))), terminals };
        relay.resize();
        Ok(relay)
    }

    /// Gives the command's terminal the real one's size.
    pub fn resize(&self) {
        let size = self.terminals.console.as_ref().and_then(Console::size).unwrap_or(DEFAULT_SIZE);
        self.terminals.change(|emulator| emulator.resize(size.ws_col.into(), size.ws_row.into()));
        self.loan.resize(size);
        let _ = self.terminals.pty.as_ref().map(|pty| termios::tcsetwinsize(&pty.master, size));
    }

    /// Takes the real terminal for the command, unless this job is in the background. Returns whether it is held.
    pub fn take_keyboard(&self) -> bool {
        let (Some(console), Some(pty)) = (&self.terminals.console, &self.terminals.pty) else {
            return self.terminals.pty.is_some();
        };
        if console.is_foreground() {
            console.take(|typed| self.terminals.type_unechoed(pty, typed));
            self.resize();
        }
        console.is_held()
    }

    /// Reads the real keyboard until the terminal closes.
    pub fn pump_keys(&self, report: impl Fn(KeyboardEvent)) {
        let Some(console) = &self.terminals.console else { return };
        let (mut buffer, mut pause) = ([0; 4096], UNCLAIMED_KEYS_TIMEOUT);
        loop {
            if !console.has_keys() {
                pause = UNCLAIMED_KEYS_TIMEOUT;
                fd::is_readable(&console.keys, None);
            }
            match console.read_keys(&mut buffer) {
                Some(count @ 1..) => self.loan.route_keys(&buffer[..count]),
                _ if console.settings().is_none() || console.is_held() && console.has_keys() && is_closed(console) => {
                    return report(KeyboardEvent::Closed);
                }
                _ if console.is_held() && !console.is_foreground() => console.release(),
                _ if console.wait_until_held(pause) => {}
                // A command that only polls its input never gets `SIGTTIN`, so nothing else would give it the terminal.
                _ if io::stdin().is_terminal()
                    && console.is_foreground()
                    && console.is_cooked()
                    && console.has_keys() =>
                {
                    report(KeyboardEvent::KeysWaiting);
                }
                _ => pause = MAX_POLL_INTERVAL.min(pause * 2),
            }
        }
    }

    /// Relays the command's terminal until it has `ended`.
    pub fn pump_output(&self, ended: &impl AsFd) {
        let Some(pty) = &self.terminals.pty else { return };
        let mut buffer = vec![0; CHUNK_BYTES];
        while fd::wait_for_output(&pty.master, ended) == (true, false) && self.relay_output(&mut buffer).is_some() {}
        self.flush_output();
    }

    /// Relays what the command has written so far.
    pub fn flush_output(&self) {
        let (mut buffer, mut total) = (vec![0; CHUNK_BYTES], 0);
        while let Some(count @ 1..) = self.relay_output(&mut buffer).filter(|_| total < MAX_LEFTOVER_BYTES) {
            total += count;
        }
    }

    /// Copies one chunk of output to the real terminal. Returns its size, or `None` if no more can come.
    fn relay_output(&self, buffer: &mut [u8]) -> Option<usize> {
        let mut master = &self.terminals.pty.as_ref()?.master;
        let _drawing = locked(&self.terminals.drawing);
        let output = match master.read(buffer) {
            Ok(count @ 1..) => &buffer[..count],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Some(0),
            _ => return None,
        };
        if self.terminals.console.is_some() {
            let _ = self.loan.display(output, None);
            self.terminals.emulate(|emulator| emulator.feed(output));
            self.loan.keep_covered();
        } else {
            let answers = self.terminals.emulate(|emulator| emulator.feed_and_answer(output));
            let _ = fd::write_all(master, answers.as_bytes(), Some(Duration::ZERO));
        }
        Some(output.len())
    }
}

/// A closed terminal is always readable, and has nothing to read.
fn is_closed(console: &Console) -> bool {
    console.is_foreground() && rustix::io::ioctl_fionread(&console.keys).unwrap_or(0) == 0
}
