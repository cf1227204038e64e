//! File locks as proof of life. The kernel drops a lock when its holder dies, however it dies,
//! and unlike a process id a lock is never reused by an unrelated process.

use std::fs::{File, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fs2::FileExt;

const RETRY_PAUSE: Duration = Duration::from_millis(2);

/// An exclusive lock, held until it is dropped.
#[derive(Debug)]
pub struct Lock(File);

/// A child that is given the lock as one of its streams holds it from then on.
impl From<Lock> for std::process::Stdio {
    fn from(lock: Lock) -> Self {
        lock.0.into()
    }
}

impl Lock {
    /// Takes the lock, or returns `None` if another process still has it after `timeout`.
    /// Never pass a zero timeout, since [`is_held`] takes the lock for an instant.
    pub fn take(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        let file = OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path);
        let file = file.with_context(|| format!("cannot create {}", path.display()))?;
        let deadline = Instant::now() + timeout;
        loop {
            match file.try_lock_exclusive() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(error) if error.kind() != ErrorKind::WouldBlock => {
                    return Err(error).with_context(|| format!("cannot lock {}", path.display()));
                }
                Err(_) if Instant::now() >= deadline => return Ok(None),
                Err(_) => std::thread::sleep(RETRY_PAUSE),
            }
        }
    }
}

/// Whether a living process holds the lock. If the file exists but cannot be opened, it assumes so.
pub fn is_held(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => FileExt::try_lock_shared(&file).is_err(),
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}

/// Sleeps until nobody holds the lock.
pub fn wait_for_release(path: &Path) {
    if let Ok(file) = File::open(path) {
        while FileExt::lock_shared(&file).is_err_and(|error| error.kind() == ErrorKind::Interrupted) {}
    }
}
