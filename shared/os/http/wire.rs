//! What a client's bytes travel over.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::{ServerConnection, StreamOwned};

/// The longest wait for one read or write, however far off the deadline is.
pub(super) const IDLE_TIME: Duration = Duration::from_secs(120);

pub trait Wire: Read + Write {
    fn socket(&mut self) -> &mut Timed;

    /// Tells the client that nothing more will be sent.
    fn finish(&mut self) -> io::Result<()>;
}

/// A socket with a deadline. A plain time-out would let a byte now and then hold it for ever.
pub struct Timed {
    stream: Arc<TcpStream>,
    deadline: Instant,
}

impl Timed {
    pub fn new(stream: Arc<TcpStream>) -> Self {
        Self { stream, deadline: Instant::now() + IDLE_TIME }
    }

    pub fn allow(&mut self, time: Duration) {
        self.deadline = Instant::now() + time;
    }

    fn patience(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(Some(left.min(IDLE_TIME))) }
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.patience()?)?;
        (&*self.stream).read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(self.patience()?)?;
        (&*self.stream).write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Wire for Timed {
    fn socket(&mut self) -> &mut Timed {
        self
    }

    fn finish(&mut self) -> io::Result<()> {
        self.stream.shutdown(Shutdown::Write)
    }
}

impl Wire for StreamOwned<ServerConnection, Timed> {
    fn socket(&mut self) -> &mut Timed {
        &mut self.sock
    }

    fn finish(&mut self) -> io::Result<()> {
        self.conn.send_close_notify();
        self.flush()
    }
}

pub fn is_time_out(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock)
}
