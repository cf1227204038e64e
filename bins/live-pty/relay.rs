//! Carrying bytes between the real terminal and the command's, past the emulator.
//!
//! Every key goes through [`Relay::route_keys`], and all output through [`Relay::relay_output`].

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Condvar, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use live_os::sync::locked;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Winsize};

use crate::console::Console;
use crate::emulator::Emulator;
use crate::job::Event;
use crate::loan::Loan;
use crate::streams::{self, CHUNK_BYTES, MAX_LEFTOVER_BYTES};

const DEFAULT_SIZE: Winsize = Winsize { ws_col: 100, ws_row: 30, ws_xpixel: 0, ws_ypixel: 0 };
/// Keys that the rest of a pipeline leaves unread for this long are the command's.
const UNCLAIMED_KEYS: Duration = Duration::from_millis(100);
const SLOWEST_LOOK: Duration = Duration::from_secs(5);

pub struct Pty {
    pub master: File,
    /// Kept open, so that the command can close and reopen its terminal.
    pub slave: File,
}

pub struct Relay {
    pub console: Option<Console>,
    /// Missing if the command would have had no terminal without us.
    pub pty: Option<Pty>,
    pub emulator: Mutex<Emulator>,
    /// Told of every change to the emulator.
    pub changed: Condvar,
    /// Told only when rows pile up or the command has ended, so that the recorder sleeps through a batch.
    pub pressing: Condvar,
    /// Held while writing to the real terminal. Take it before the emulator.
    pub drawing: Mutex<()>,
    /// Held while writing to the command. Take it before the emulator.
    pub typing: Mutex<()>,
    /// Why a file did not get all of the command's output.
    pub lost_output: OnceLock<io::Error>,
    pub loan: Loan,
}

impl Relay {
    pub fn open(detached: bool, record_rows: bool) -> Result<Self> {
        let console = if detached { None } else { Console::find() };
        let pty = (detached || console.is_some()).then(|| open_pty(console.as_ref())).transpose();
        let relay = Self {
            pty: pty.context("cannot open a pseudo-terminal")?,
            console,
            emulator: Mutex::new(Emulator::new(record_rows)),
            changed: Condvar::new(),
            pressing: Condvar::new(),
            drawing: Mutex::new(()),
            typing: Mutex::new(()),
            lost_output: OnceLock::new(),
            loan: Loan::default(),
        };
        relay.resize();
        Ok(relay)
    }

    /// Gives the command's terminal the real one's size.
    pub fn resize(&self) {
        let size = self.console.as_ref().and_then(Console::size).unwrap_or(DEFAULT_SIZE);
        self.change(|emulator| emulator.resize(size.ws_col.into(), size.ws_row.into()));
        self.resize_loan(size);
        let _ = self.pty.as_ref().map(|pty| termios::tcsetwinsize(&pty.master, size));
    }

    pub fn holds_keyboard(&self) -> bool {
        self.console.as_ref().is_some_and(Console::is_held)
    }

    /// Takes the real terminal for the command, unless this job is in the background. Says whether it has it.
    pub fn take_keyboard(&self) -> bool {
        let (Some(console), Some(pty)) = (&self.console, &self.pty) else { return self.pty.is_some() };
        if console.is_foreground() {
            console.take(|typed| self.type_unechoed(pty, typed));
            self.resize();
        }
        console.is_held()
    }

    fn type_unechoed(&self, pty: &Pty, keys: &[u8]) {
        let Some(settings) = termios::tcgetattr(&pty.slave).ok().filter(|_| !keys.is_empty()) else { return };
        let mut silent = settings.clone();
        silent.local_modes.remove(LocalModes::ECHO);
        let _ = termios::tcsetattr(&pty.slave, OptionalActions::Now, &silent);
        let _ = streams::write_all(&pty.master, keys, Some(UNCLAIMED_KEYS));
        // Linux takes input in later, unless somebody looks for it.
        streams::is_readable(&pty.slave, Some(Duration::ZERO));
        let _ = termios::tcsetattr(&pty.slave, OptionalActions::Now, &settings);
        self.change(|emulator| emulator.note_keys(keys));
    }

    /// Reads the real keyboard until the terminal closes.
    pub fn pump_keys(&self, tell: impl Fn(Event)) {
        let Some(console) = &self.console else { return };
        let (mut buffer, mut pause) = ([0; 4096], UNCLAIMED_KEYS);
        loop {
            if !console.has_keys() {
                pause = UNCLAIMED_KEYS;
                streams::is_readable(&console.keys, None);
            }
            match console.read_keys(&mut buffer) {
                Some(count @ 1..) => self.route_keys(&buffer[..count]),
                _ if console.settings().is_none() || console.is_held() && console.has_keys() && is_closed(console) => {
                    return tell(Event::TerminalClosed);
                }
                _ if console.is_held() && !console.is_foreground() => console.release(),
                _ if console.wait_until_held(pause) => {}
                // A command that only polls its input is never stopped for wanting it.
                _ if io::stdin().is_terminal()
                    && console.is_foreground()
                    && console.is_cooked()
                    && console.has_keys() =>
                {
                    tell(Event::KeysWaiting);
                }
                _ => pause = SLOWEST_LOOK.min(pause * 2),
            }
        }
    }

    /// Gives the command keys from the real keyboard.
    pub fn give_keys(&self, keys: &[u8]) {
        if keys.is_empty() {
            return;
        }
        let _typing = locked(&self.typing);
        self.change(|emulator| emulator.note_keys(keys));
        let _ = self.pty.as_ref().map(|pty| streams::write_all(&pty.master, keys, None));
    }

    /// Relays the command's terminal until it has `ended`.
    pub fn pump_output(&self, ended: &impl AsFd) {
        let Some(pty) = &self.pty else { return };
        let mut buffer = vec![0; CHUNK_BYTES];
        while streams::wait_for_output(&pty.master, ended) == (true, false) && self.relay_output(&mut buffer).is_some()
        {
        }
        self.flush_output();
    }

    /// Relays what the command has written so far.
    pub fn flush_output(&self) {
        let (mut buffer, mut total) = (vec![0; CHUNK_BYTES], 0);
        while let Some(count @ 1..) = self.relay_output(&mut buffer).filter(|_| total < MAX_LEFTOVER_BYTES) {
            total += count;
        }
    }

    /// Where all output reaches the real terminal. Gives how much there was, or `None` if no more can come.
    fn relay_output(&self, buffer: &mut [u8]) -> Option<usize> {
        let mut master = &self.pty.as_ref()?.master;
        let _drawing = locked(&self.drawing);
        let output = match master.read(buffer) {
            Ok(count @ 1..) => &buffer[..count],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Some(0),
            _ => return None,
        };
        if self.console.is_some() {
            let _ = self.display(output, None);
            self.see(|emulator| emulator.feed(output));
            self.keep_covered();
        } else {
            let answers = self.see(|emulator| emulator.feed_and_answer(output));
            let _ = streams::write_all(master, answers.as_bytes(), Some(Duration::ZERO));
        }
        Some(output.len())
    }

    /// Shows the emulator what went to a pipe or file, as a terminal would have shown it.
    pub fn see_piped(&self, output: &[u8]) {
        if !output.is_empty() {
            let lines: Vec<&[u8]> = output.split(|byte| *byte == b'\n').collect();
            // Cancels a sequence that a line leaves open. In binary data one would swallow the lines after it.
            let output = lines.join(b"\x18\r\n".as_slice());
            self.see(|emulator| emulator.feed(&output));
        }
    }

    pub fn lose_output(&self, error: io::Error) {
        let _ = self.lost_output.set(error);
    }

    /// Memory stays bounded: a command that prints faster than rows are stored is slowed, as by a slow terminal.
    fn see<T>(&self, feed: impl FnOnce(&mut Emulator) -> T) -> T {
        drop(self.changed.wait_while(locked(&self.emulator), |emulator| emulator.rows.is_backed_up()));
        self.change(feed)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Emulator) -> T) -> T {
        let mut emulator = locked(&self.emulator);
        let result = change(&mut emulator);
        let is_pressing = emulator.ended || emulator.rows.is_busy();
        drop(emulator);
        self.changed.notify_all();
        if is_pressing {
            self.pressing.notify_all();
        }
        result
    }
}

/// A closed terminal is always readable, and has nothing to read.
fn is_closed(console: &Console) -> bool {
    console.is_foreground() && rustix::io::ioctl_fionread(&console.keys).unwrap_or(0) == 0
}

fn open_pty(console: Option<&Console>) -> Result<Pty> {
    let (master, slave) = pty_process::blocking::open()?;
    let pty = Pty { master: OwnedFd::from(master).into(), slave: slave.as_fd().try_clone_to_owned()?.into() };
    rustix::io::ioctl_fionbio(&pty.master, true)?;
    let mut settings = termios::tcgetattr(&pty.slave)?;
    settings.input_modes.insert(InputModes::IUTF8);
    // From the background or a pipeline, the settings that we see may be a line editor's or a pager's.
    let usable = console.filter(|console| console.is_cooked() || console.exclusive && console.is_foreground());
    termios::tcsetattr(&pty.slave, OptionalActions::Now, &usable.and_then(Console::settings).unwrap_or(settings))?;
    Ok(pty)
}
