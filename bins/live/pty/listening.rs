//! A Unix socket that is served on threads of its own.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Removes the socket when it is dropped.
pub struct Listening(PathBuf);

impl Listening {
    /// Replaces any socket at `path`, and calls `serve` on a new thread for each client.
    pub fn start(path: PathBuf, serve: impl Fn(UnixStream) + Send + Sync + 'static) -> Result<Self> {
        let _ = std::fs::remove_file(&path);
        let listener = UnixListener::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
        let serve = Arc::new(serve);
        thread::spawn(move || {
            for client in listener.incoming() {
                let serve = Arc::clone(&serve);
                if client.and_then(|client| thread::Builder::new().spawn(move || serve(client))).is_err() {
                    // Out of descriptors or threads, until some clients leave.
                    thread::sleep(ACCEPT_RETRY_DELAY);
                }
            }
        });
        Ok(Self(path))
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
