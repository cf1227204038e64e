//! The user's real terminal.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::ops::ControlFlow;
use std::os::fd::BorrowedFd;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use live_os::sync::locked;
use rustix::fs::OFlags;
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios, Winsize};

use crate::fd;

/// Keys that the rest of a pipeline leaves unread for this long go to the command.
const UNCLAIMED_KEYS_TIMEOUT: Duration = Duration::from_millis(100);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(5);

pub enum KeyboardEvent {
    /// Keys have arrived that no other program of the pipeline reads.
    KeysWaiting,
    Closed,
}

pub struct Console {
    pub keys: File,
    pub display: File,
    /// We are not in a pipeline, so the terminal can be made raw before the command asks for input.
    pub exclusive: bool,
    /// The settings to restore. It is `Some` while we hold the terminal in raw mode.
    held: Mutex<Option<Termios>>,
    taken: Condvar,
}

impl Console {
    pub fn find() -> Option<Self> {
        Some(Self {
            keys: first_terminal([stdin(), stdout(), stderr()], OFlags::WRONLY)?,
            display: first_terminal([stdout(), stderr(), stdin()], OFlags::RDONLY)?,
            exclusive: stdin().is_terminal() && stdout().is_terminal(),
            held: Mutex::new(None),
            taken: Condvar::new(),
        })
    }

    /// The settings, or `None` once the terminal has closed.
    pub fn settings(&self) -> Option<Termios> {
        termios::tcgetattr(&self.keys).ok()
    }

    /// Whether the terminal edits lines itself, as it does while no program has taken it.
    pub fn is_cooked(&self) -> bool {
        self.settings().is_some_and(|now| now.local_modes.contains(LocalModes::ICANON | LocalModes::ECHO))
    }

    pub fn size(&self) -> Option<Winsize> {
        termios::tcgetwinsize(&self.display).ok()
    }

    /// Always true if this is not our controlling terminal.
    pub fn is_foreground(&self) -> bool {
        termios::tcgetpgrp(&self.keys).ok().is_none_or(|group| group == rustix::process::getpgrp())
    }

    pub fn is_held(&self) -> bool {
        locked(&self.held).is_some()
    }

    fn wait_until_held(&self, limit: Duration) -> bool {
        self.taken
            .wait_timeout_while(locked(&self.held), limit, |held| held.is_none())
            .is_ok_and(|(held, _)| held.is_some())
    }

    /// Makes the terminal raw. `typed_ahead` gets what was typed, and echoed, before.
    pub fn take(&self, typed_ahead: impl FnOnce(&[u8])) {
        let mut held = locked(&self.held);
        let Some(before) = self.settings().filter(|_| held.is_none()) else { return };
        let (mut typed, mut buffer) = (Vec::new(), [0; 4096]);
        // Read as lines first: in raw mode, a waiting Ctrl-D would turn into a zero byte.
        while before.local_modes.contains(LocalModes::ICANON) && typed.len() < buffer.len() && self.has_keys() {
            match (&self.keys).read(&mut buffer) {
                Ok(0) => typed.push(before.special_codes[SpecialCodeIndex::VEOF]),
                Ok(count) => typed.extend(&buffer[..count]),
                Err(_) => break,
            }
        }
        let mut raw = before.clone();
        raw.make_raw();
        if !self.exclusive {
            // The rest of the pipeline prints here too.
            raw.output_modes = before.output_modes;
        }
        let _ = termios::tcsetattr(&self.keys, OptionalActions::Now, &raw);
        if self.has_keys() {
            let count = (&self.keys).read(&mut buffer).unwrap_or(0);
            typed.extend(&buffer[..count]);
        }
        typed_ahead(&typed);
        *held = Some(before);
        self.taken.notify_all();
    }

    pub fn release(&self) {
        locked(&self.held).take().inspect(|before| self.restore(before));
    }

    /// Puts the settings back, unless a shell has taken the terminal and set its own.
    pub fn restore(&self, before: &Termios) {
        if self.settings().is_some_and(|now| !now.local_modes.contains(LocalModes::ISIG)) {
            let _ = termios::tcsetattr(&self.keys, OptionalActions::Now, before);
        }
    }

    /// Reads the keyboard until the terminal closes, or `typed` breaks off.
    pub fn pump_keys(&self, mut typed: impl FnMut(&[u8]) -> ControlFlow<()>, report: impl Fn(KeyboardEvent)) {
        let (mut buffer, mut pause) = ([0; 4096], UNCLAIMED_KEYS_TIMEOUT);
        loop {
            if !self.has_keys() {
                pause = UNCLAIMED_KEYS_TIMEOUT;
                fd::is_readable(&self.keys, None);
            }
            match self.read_keys(&mut buffer) {
                Some(count @ 1..) => {
                    if typed(&buffer[..count]).is_break() {
                        return;
                    }
                }
                _ if self.settings().is_none() || self.is_held() && self.has_keys() && self.is_closed() => {
                    return report(KeyboardEvent::Closed);
                }
                _ if self.is_held() && !self.is_foreground() => self.release(),
                _ if self.wait_until_held(pause) => {}
                // A command that only polls its input never gets `SIGTTIN`, so nothing else would give it the terminal.
                _ if stdin().is_terminal() && self.is_foreground() && self.is_cooked() && self.has_keys() => {
                    report(KeyboardEvent::KeysWaiting);
                }
                _ => pause = MAX_POLL_INTERVAL.min(pause * 2),
            }
        }
    }

    /// A closed terminal is always readable, and has nothing to read.
    fn is_closed(&self) -> bool {
        self.is_foreground() && rustix::io::ioctl_fionread(&self.keys).unwrap_or(0) == 0
    }

    fn has_keys(&self) -> bool {
        fd::is_readable(&self.keys, Some(Duration::ZERO))
    }

    /// Reads waiting keys, or returns `None` if they are no longer ours.
    fn read_keys(&self, buffer: &mut [u8]) -> Option<usize> {
        let held = locked(&self.held);
        (held.is_some() && self.has_keys()).then(|| (&self.keys).read(buffer).ok()).flatten()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.release();
    }
}

/// The first of these streams that is a terminal and is not opened in `wrong_mode`, or else the controlling terminal.
fn first_terminal(streams: [BorrowedFd; 3], wrong_mode: OFlags) -> Option<File> {
    let fits = |fd: &BorrowedFd| rustix::fs::fcntl_getfl(fd).is_ok_and(|flags| flags & OFlags::RWMODE != wrong_mode);
    match streams.into_iter().filter(BorrowedFd::is_terminal).find(fits) {
        Some(stream) => stream.try_clone_to_owned().ok().map(File::from),
        None => File::options().read(true).write(true).open("/dev/tty").ok(),
    }
}
