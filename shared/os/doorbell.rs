//! How a writer wakes the processes that wait for the log, so that nobody polls.
//!
//! A waiter binds its bell, then reads the log, then sleeps. The log is the truth: a ring says only
//! that it is worth reading again.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::home::{self, Home};
use crate::lock;
use live_model::text;

/// The longest that a waiter sleeps. It covers a writer killed between its commit and its ring.
pub const HEARTBEAT: Duration = Duration::from_secs(10);

/// Each open request has a thread that only waits on a lock, so its stack is small.
const WATCHER_STACK_BYTES: usize = 128 << 10;

const ALL_SESSIONS: &str = "all.";
const SUFFIX: &str = ".bell";

pub struct Doorbell {
    socket: UnixDatagram,
    path: PathBuf,
}

impl Doorbell {
    /// A bell that rings for changes to one session, so that an idle one sleeps while others work.
    pub fn for_session(home: &Home, session: &str) -> Result<Self> {
        Self::bind(home, &home::socket_prefix(session))
    }

    /// A bell that rings for every change.
    pub fn for_all(home: &Home) -> Result<Self> {
        Self::bind(home, ALL_SESSIONS)
    }

    fn bind(home: &Home, prefix: &str) -> Result<Self> {
        let path = home.socket_dir()?.join(format!("{prefix}{}{SUFFIX}", text::short_id(&text::new_id())));
        let socket = UnixDatagram::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
        Ok(Self { socket, path })
    }

    /// Sleeps until a ring, `limit` or the heartbeat, whichever is first.
    pub fn wait(&self, limit: Duration) {
        let _ = self.socket.set_read_timeout(Some(limit.clamp(Duration::from_millis(1), HEARTBEAT)));
        let _ = self.socket.recv(&mut [0]);
        // One read of the log serves all the rings so far.
        while rustix::net::recv(&self.socket, &mut [0], rustix::net::RecvFlags::DONTWAIT).is_ok() {}
    }

    /// A handle with which another thread can ring this bell alone.
    pub fn waker(&self) -> Waker {
        Waker(self.path.clone())
    }
}

/// Readable once the bell has rung, for a waiter that polls other things too.
impl std::os::fd::AsFd for Doorbell {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Doorbell {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[derive(Clone)]
pub struct Waker(PathBuf);

impl Waker {
    pub fn wake(&self) {
        ring_each([self.0.as_path()]);
    }

    /// Rings once nobody holds this lock, since a process that is killed rings no bell itself.
    pub fn wake_on_release(self, lock: PathBuf) {
        // If the thread cannot start, the next heartbeat notices instead.
        let _ = std::thread::Builder::new().stack_size(WATCHER_STACK_BYTES).spawn(move || {
            lock::wait_for_release(&lock);
            self.wake();
        });
    }
}

/// Rings the bells of these sessions, and those that listen to all.
pub fn ring<'a>(home: &Home, sessions: impl IntoIterator<Item = &'a str>) {
    let prefixes: Vec<String> = sessions.into_iter().map(home::socket_prefix).chain([ALL_SESSIONS.into()]).collect();
    ring_starting_with(home, &prefixes);
}

/// Rings every bell, which also removes those of dead processes.
pub fn ring_all(home: &Home) {
    ring_starting_with(home, &[String::new()]);
}

fn ring_starting_with(home: &Home, prefixes: &[String]) {
    let listens = |name: &str| name.ends_with(SUFFIX) && prefixes.iter().any(|prefix| name.starts_with(prefix));
    let entries = home.socket_dir().into_iter().flat_map(fs::read_dir).flatten().flatten();
    ring_each(entries.filter(|entry| entry.file_name().to_str().is_some_and(listens)).map(|entry| entry.path()));
}

fn ring_each(bells: impl IntoIterator<Item = impl AsRef<Path>>) {
    for bell in bells {
        // One socket for each bell: unread datagrams fill their sender's buffer, which would block the other rings.
        let Ok(socket) = UnixDatagram::unbound() else { return };
        let rung = socket.set_nonblocking(true).and_then(|()| socket.send_to(&[0], &bell));
        if rung.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
            let _ = fs::remove_file(bell);
        }
    }
}
