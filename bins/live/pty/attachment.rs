//! A terminal that is attached over a link: sending to it, without ever being stuck behind it.

use std::io::{self, ErrorKind, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use live_os::sync::locked;
use live_terminal::AlertStyle;
use live_terminal::attach::{self, FromSession, Size};

/// A network link that has died in silence sends no hang-up for many minutes. Its terminal just takes no more output.
pub const STALL_LIMIT: Duration = Duration::from_secs(60);
/// How long a terminal that is being detached can hold that up.
const DISMISSED_STALL_LIMIT: Duration = Duration::from_secs(1);
/// A slow terminal shows the effect of Ctrl-C only after all that is queued for it.
const QUEUE_BYTES: usize = 32 << 10;

pub struct Attachment {
    link: UnixStream,
    sending: Mutex<()>,
    pub alerts: AlertStyle,
    pub size: Mutex<Size>,
    pub holds_keyboard: AtomicBool,
    dismissed: AtomicBool,
    stalled: AtomicBool,
    closed: AtomicBool,
}

impl Attachment {
    pub fn new(link: UnixStream, size: Size, alerts: AlertStyle, holds_keyboard: bool) -> io::Result<Self> {
        link.set_write_timeout(Some(DISMISSED_STALL_LIMIT))?;
        rustix::net::sockopt::set_socket_send_buffer_size(&link, QUEUE_BYTES)?;
        Ok(Self {
            link,
            sending: Mutex::new(()),
            alerts,
            size: Mutex::new(size),
            holds_keyboard: holds_keyboard.into(),
            dismissed: false.into(),
            stalled: false.into(),
            closed: false.into(),
        })
    }

    pub fn show(&self, output: &[u8]) -> io::Result<()> {
        self.write(&attach::encode_bytes(output))
    }

    /// A link that fails also closes, and its reader reports that.
    pub fn send(&self, message: &FromSession) {
        let _ = self.write(&attach::encode(message));
    }

    fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        let _sending = locked(&self.sending);
        let mut progress_at = Instant::now();
        while !bytes.is_empty() {
            match (&self.link).write(bytes) {
                Ok(count) => (bytes, progress_at) = (&bytes[count..], Instant::now()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) if !self.is_dismissed() && progress_at.elapsed() < STALL_LIMIT => {}
                Err(error) => {
                    self.stalled.store(true, Ordering::Relaxed);
                    self.close();
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// From now on its keys are dropped, and a write to it soon gives up.
    pub fn dismiss(&self) {
        self.dismissed.store(true, Ordering::Relaxed);
    }

    pub fn is_dismissed(&self) -> bool {
        self.dismissed.load(Ordering::Relaxed)
    }

    pub fn has_stalled(&self) -> bool {
        self.stalled.load(Ordering::Relaxed)
    }

    pub fn is_open(&self) -> bool {
        !self.closed.load(Ordering::Relaxed)
    }

    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        let _ = self.link.shutdown(Shutdown::Both);
    }
}
