//! Copying bytes between the real terminal and the command's. The emulator gets a copy.
//!
//! Every key goes through [`Loan::route_keys`], and all output through [`Relay::relay_output`].

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use live_os::sync::locked;
use live_terminal::fd::{self, CHUNK_BYTES, MAX_LEFTOVER_BYTES};
use rustix::termios::{self, Winsize};

use super::loan::Loan;
use super::terminals::Terminals;

const DEFAULT_SIZE: Winsize = Winsize { ws_col: 100, ws_row: 30, ws_xpixel: 0, ws_ypixel: 0 };
/// A read of this much probably has more behind it.
const FLOOD_BYTES: usize = 1024;

pub struct Relay {
    pub terminals: Arc<Terminals>,
    pub loan: Arc<Loan>,
}

impl Relay {
    /// With `attachable`, the command gets a terminal that is not tied to this process's.
    pub fn open(attachable: bool, record_rows: bool) -> Result<Self> {
        let terminals = Arc::new(Terminals::open(attachable, record_rows)?);
        let relay = Self { loan: Arc::new(Loan::new(Arc::clone(&terminals))), terminals };
        relay.resize_to(relay.terminals.size().unwrap_or(DEFAULT_SIZE));
        Ok(relay)
    }

    /// Gives the command's terminal the real one's size.
    pub fn resize(&self) {
        self.terminals.size().into_iter().for_each(|size| self.resize_to(size));
    }

    pub fn resize_to(&self, size: Winsize) {
        // The popup covers the screen again from the emulator, and before any output for the new size arrives.
        self.resize_emulator(size);
        self.loan.resize(size);
        self.resize_pty(size);
    }

    pub fn resize_emulator(&self, size: Winsize) {
        self.terminals.change(|emulator| emulator.resize(size.ws_col.into(), size.ws_row.into()));
    }

    pub fn resize_pty(&self, size: Winsize) {
        let _ = self.terminals.pty.as_ref().map(|pty| termios::tcsetwinsize(&pty.master, size));
    }

    /// Takes this process's terminal for the command, unless the job is in the background.
    /// Returns whether the command may read its terminal.
    pub fn take_keyboard(&self) -> bool {
        if let Some(console) = self.terminals.console.as_ref().filter(|console| console.is_foreground()) {
            console.take(|typed| self.terminals.type_unechoed(typed));
            self.resize();
        }
        if self.terminals.is_watched() { self.terminals.holds_keyboard() } else { self.terminals.pty.is_some() }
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
            Ok(count @ 1..) => read_on(master, buffer, count),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Some(0),
            _ => return None,
        };
        if self.terminals.is_watched() {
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

/// Adds what else is waiting to the `filled` bytes. A terminal gives 4 KB at a time, and passing on each costs more
/// than reading it. A short first read is an echo or a prompt, and goes on at once.
fn read_on<'a>(mut master: &File, buffer: &'a mut [u8], mut filled: usize) -> &'a [u8] {
    while (FLOOD_BYTES..buffer.len()).contains(&filled)
        && let Ok(count @ 1..) = master.read(&mut buffer[filled..])
    {
        filled += count;
    }
    &buffer[..filled]
}
