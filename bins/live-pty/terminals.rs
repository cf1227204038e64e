//! The three terminals that every thread shares: the user's real one, the command's, and the emulator's copy of it.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Condvar, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use live_os::sync::locked;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions};

use crate::console::Console;
use crate::emulator::Emulator;
use crate::fd;

const TYPE_AHEAD_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Pty {
    pub master: File,
    /// Kept open, so that the command can close and reopen its terminal.
    pub slave: File,
}

pub struct Terminals {
    pub console: Option<Console>,
    /// `None` if the command would have had no terminal without us.
    pub pty: Option<Pty>,
    pub emulator: Mutex<Emulator>,
    /// Notified on every change to the emulator.
    pub changed: Condvar,
    /// Notified only when rows pile up or the command has ended, so that the recorder sleeps through a batch.
    pub urgent: Condvar,
    /// Held while writing to the real terminal. Lock it before the emulator.
    pub drawing: Mutex<()>,
    /// Held while writing to the command. Lock it before the emulator.
    pub typing: Mutex<()>,
    /// Why a file did not get all of the command's output.
    pub lost_output: OnceLock<io::Error>,
}

impl Terminals {
    pub fn open(detached: bool, record_rows: bool) -> Result<Self> {
        let console = if detached { None } else { Console::find() };
        let pty = (detached || console.is_some()).then(|| open_pty(console.as_ref())).transpose();
        Ok(Self {
            pty: pty.context("cannot open a pseudo-terminal")?,
            console,
            emulator: Mutex::new(Emulator::new(record_rows)),
            changed: Condvar::new(),
            urgent: Condvar::new(),
            drawing: Mutex::new(()),
            typing: Mutex::new(()),
            lost_output: OnceLock::new(),
        })
    }

    pub fn holds_keyboard(&self) -> bool {
        self.console.as_ref().is_some_and(Console::is_held)
    }

    /// Types keys that the real terminal has already echoed.
    pub fn type_unechoed(&self, pty: &Pty, keys: &[u8]) {
        let Some(settings) = termios::tcgetattr(&pty.slave).ok().filter(|_| !keys.is_empty()) else { return };
        let mut silent = settings.clone();
        silent.local_modes.remove(LocalModes::ECHO);
        let _ = termios::tcsetattr(&pty.slave, OptionalActions::Now, &silent);
        let _ = fd::write_all(&pty.master, keys, Some(TYPE_AHEAD_TIMEOUT));
        // Linux processes terminal input lazily. Polling makes it happen now, while echo is off.
        fd::is_readable(&pty.slave, Some(Duration::ZERO));
        let _ = termios::tcsetattr(&pty.slave, OptionalActions::Now, &settings);
        self.change(|emulator| emulator.note_keys(keys));
    }

    /// Gives the command keys from the real keyboard.
    pub fn give_keys(&self, keys: &[u8]) {
        if keys.is_empty() {
            return;
        }
        let _typing = locked(&self.typing);
        self.change(|emulator| emulator.note_keys(keys));
        let _ = self.pty.as_ref().map(|pty| fd::write_all(&pty.master, keys, None));
    }

    /// Feeds the emulator output that went to a pipe or file, with line endings as a terminal would have them.
    pub fn emulate_piped(&self, output: &[u8]) {
        if !output.is_empty() {
            let lines: Vec<&[u8]> = output.split(|byte| *byte == b'\n').collect();
            // Cancels a sequence that a line leaves open. In binary data one would swallow the lines after it.
            let output = lines.join(b"\x18\r\n".as_slice());
            self.emulate(|emulator| emulator.feed(&output));
        }
    }

    pub fn note_lost_output(&self, error: io::Error) {
        let _ = self.lost_output.set(error);
    }

    /// Waits while too many rows are unstored. This bounds memory by slowing a command that prints too fast.
    pub fn emulate<T>(&self, feed: impl FnOnce(&mut Emulator) -> T) -> T {
        drop(self.changed.wait_while(locked(&self.emulator), |emulator| emulator.rows.is_backed_up()));
        self.change(feed)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Emulator) -> T) -> T {
        let mut emulator = locked(&self.emulator);
        let result = change(&mut emulator);
        let is_urgent = emulator.ended || emulator.rows.is_busy();
        drop(emulator);
        self.changed.notify_all();
        if is_urgent {
            self.urgent.notify_all();
        }
        result
    }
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
