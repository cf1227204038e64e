//! This end of the link to a session's terminal.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;

use live_os::sync::locked;
use live_terminal::attach::{self, FromTerminal};

/// Errors are ignored, since the link's reader sees it close.
pub struct Link {
    pub stream: UnixStream,
    sending: Mutex<()>,
}

impl Link {
    pub fn new(stream: UnixStream) -> Self {
        Self { stream, sending: Mutex::new(()) }
    }

    pub fn send(&self, message: &FromTerminal) {
        self.write(&attach::encode(message));
    }

    pub fn type_keys(&self, keys: &[u8]) {
        self.write(&attach::encode_bytes(keys));
    }

    fn write(&self, frames: &[u8]) {
        let _sending = locked(&self.sending);
        let _ = (&self.stream).write_all(frames);
    }

    pub fn close(&self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}
