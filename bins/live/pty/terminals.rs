//! The three terminals that every thread shares: the user's real one, the command's, and the emulator's copy of it.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use live_os::sync::locked;
use live_terminal::console::Console;
use live_terminal::fd;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Winsize};

use super::attachment::Attachment;
use super::emulator::Emulator;

const TYPE_AHEAD_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Pty {
    pub master: File,
    /// Kept open, so that the command can close and reopen its terminal.
    pub slave: File,
}

pub struct Terminals {
    /// The real terminal of a run that is tied to its caller, as in a script or pipeline.
    pub console: Option<Console>,
    /// The real terminal of a run that can outlive it. It changes only while `drawing` is held.
    pub attached: Mutex<Option<Arc<Attachment>>>,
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
    pub fn open(attachable: bool, record_rows: bool) -> Result<Self> {
        let console = if attachable { None } else { Console::find() };
        let pty = (attachable || console.is_some()).then(|| open_pty(console.as_ref())).transpose();
        let mut emulator = Emulator::new(record_rows);
        emulator.rows.scrollback = attachable.then(Default::default);
        Ok(Self {
            pty: pty.context("cannot open a pseudo-terminal")?,
            console,
            attached: Mutex::new(None),
            emulator: Mutex::new(emulator),
            changed: Condvar::new(),
            urgent: Condvar::new(),
            drawing: Mutex::new(()),
            typing: Mutex::new(()),
            lost_output: OnceLock::new(),
        })
    }

    pub fn attachment(&self) -> Option<Arc<Attachment>> {
        locked(&self.attached).clone()
    }

    /// Whether there is a real terminal now.
    pub fn is_watched(&self) -> bool {
        self.console.is_some() || locked(&self.attached).is_some()
    }

    pub fn holds_keyboard(&self) -> bool {
        self.console.as_ref().is_some_and(Console::is_held)
            || self.attachment().is_some_and(|attached| attached.holds_keyboard.load(Ordering::Relaxed))
    }

    /// The real terminal's size.
    pub fn size(&self) -> Option<Winsize> {
        self.attachment().map(|attached| (*locked(&attached.size)).into()).or_else(|| self.console.as_ref()?.size())
    }

    /// Writes to the real terminal, if there is one. The caller holds `drawing`. An attachment has its own timeout.
    pub fn show(&self, bytes: &[u8], timeout: Option<Duration>) -> io::Result<()> {
        match (&self.console, self.attachment()) {
            (Some(console), _) => fd::write_all(&console.display, bytes, timeout),
            (None, attached) => attached.map_or(Ok(()), |attached| attached.show(bytes)),
        }
    }

    /// Types keys that the real terminal has already echoed.
    pub fn type_unechoed(&self, keys: &[u8]) {
        let Some(pty) = &self.pty else { return };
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
