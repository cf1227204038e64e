//! One client's connection: a request, its reply, and then the next.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use ureq::http::StatusCode;

use super::head::{self, RequestHead};
use super::wire::{IDLE_TIME, is_time_out};
use super::{MAX_BODY_BYTES, Refused, Wire, refuse};

/// From the first byte of a head to its last.
const HEAD_TIME: Duration = Duration::from_secs(10);
/// A body, either way, gets this long and a second more for each [`MIN_BYTES_PER_SECOND`].
const BODY_TIME: Duration = Duration::from_secs(30);
const MIN_BYTES_PER_SECOND: u64 = 8 << 10;
/// Room for the marks between the chunks of a body, beyond the body's own size again.
const CHUNK_MARK_BYTES: u64 = 64 << 10;
/// Lets a small reply go out with its head, in one write.
const SEND_BUFFER_BYTES: usize = 32 << 10;
/// Closing with input unread resets the connection, and the client would never see why it was refused.
const LINGER: Duration = Duration::from_secs(1);

/// A connection between two requests.
pub struct Client(BufReader<Box<dyn Wire>>);

pub struct Request {
    pub head: RequestHead,
    client: Client,
    /// How much of the body is still to come. `None` if that is not known.
    unread: Option<u64>,
    /// The client sends its body only once it is asked to.
    holds_body_back: bool,
}

impl Client {
    /// The first request must begin before the socket's deadline.
    pub fn new(wire: impl Wire + 'static) -> Self {
        Self(BufReader::new(Box::new(wire)))
    }

    /// `None` once the client has gone, or has been refused for a bad head.
    pub fn next_request(mut self) -> Option<Request> {
        self.0.fill_buf().ok()?.first()?;
        self.allow(HEAD_TIME);
        match head::read_request(&mut self.0) {
            Ok(head) => {
                let holds_body_back = head.body_bytes != Some(0) && head.headers.lists("expect", "100-continue");
                Some(Request { unread: head.body_bytes, head, client: self, holds_body_back })
            }
            Err(error) => {
                let error = if error.downcast_ref().is_some_and(is_time_out) { too_slow("head") } else { error };
                Request { head: RequestHead::default(), client: self, unread: None, holds_body_back: false }
                    .fail(&error);
                None
            }
        }
    }

    fn allow(&mut self, time: Duration) {
        self.0.get_mut().socket().allow(time);
    }

    fn allow_body(&mut self, bytes: u64) {
        self.allow(BODY_TIME + Duration::from_secs(bytes / MIN_BYTES_PER_SECOND));
    }

    fn close(mut self) {
        if self.0.get_mut().finish().is_ok() {
            self.allow(LINGER);
            let _ = io::copy(self.0.get_mut().socket(), &mut io::sink());
        }
    }
}

impl Request {
    /// The path and the query, still encoded.
    pub fn target(&self) -> (&str, &str) {
        self.head.target.split_once('?').unwrap_or((&self.head.target, ""))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)
    }

    pub fn body(&mut self, limit: usize) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        self.copy_body(limit, &mut body).map(|()| body)
    }

    /// A body that says that it is longer than `limit` is refused unread.
    pub fn copy_body(&mut self, limit: usize, to: &mut impl Write) -> Result<()> {
        let (limit, length) = (limit as u64, self.unread);
        let too_large = || refuse(413, format!("this request's body holds at most {} KiB", limit >> 10));
        ensure!(length.is_none_or(|length| length <= limit), too_large());
        self.unread = None;
        self.client.allow_body(length.unwrap_or(limit));
        let wire = &mut self.client.0;
        if std::mem::take(&mut self.holds_body_back) {
            wire.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let copied = match length {
            Some(length) => copy_exactly(wire, to, length).map(|()| length),
            None => {
                let chunks = chunked_transfer::Decoder::new(wire.take(2 * limit + CHUNK_MARK_BYTES));
                io::copy(&mut chunks.take(limit + 1), to)
            }
        };
        let cut_off = |error| match is_time_out(&error) {
            true => too_slow("body"),
            false => refuse(400, "the request's body was cut off"),
        };
        ensure!(copied.map_err(cut_off)? <= limit, too_large());
        self.unread = Some(0);
        Ok(())
    }

    /// Whether the client has closed its connection, once its body has been read.
    pub fn is_abandoned(&mut self) -> bool {
        self.client.allow(Duration::from_millis(1));
        self.client.0.fill_buf().map_or_else(|error| !is_time_out(&error), <[u8]>::is_empty)
    }

    /// Sends the reply, and gives the connection back if it can carry another request.
    pub fn respond<'a>(
        mut self,
        status: u16,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        (body_bytes, mut body): (u64, impl Read),
    ) -> Option<Client> {
        // A refused body is read past, since many clients send all of it before they look at the reply.
        let skipped = self.unread.filter(|unread| *unread <= MAX_BODY_BYTES as u64 && !self.holds_body_back);
        let is_last = self.head.is_last || skipped.is_none();
        let date = httpdate::fmt_http_date(SystemTime::now());
        let first_lines = format!("HTTP/1.1 {}\r\nDate: {date}", StatusCode::from_u16(status).ok()?);
        self.client.allow_body(body_bytes + skipped.unwrap_or(0));
        let mut out = BufWriter::with_capacity(SEND_BUFFER_BYTES, self.client.0.get_mut());
        out.write_all(head::write(&first_lines, headers, body_bytes, is_last).as_bytes()).ok()?;
        copy_exactly(&mut body, &mut out, if self.head.method == "HEAD" { 0 } else { body_bytes }).ok()?;
        out.into_inner().ok()?.flush().ok()?;
        copy_exactly(&mut self.client.0, &mut io::sink(), skipped.unwrap_or(0)).ok()?;
        if is_last {
            self.client.close();
            return None;
        }
        self.client.allow(IDLE_TIME);
        Some(self.client)
    }

    /// Replies with a refusal. Any other error is the connection's, so there is nobody to tell.
    pub fn fail(self, error: &anyhow::Error) -> Option<Client> {
        let status = error.downcast_ref::<Refused>()?.status;
        let body = serde_json::json!({ "error": error.to_string() }).to_string();
        self.respond(status, [("Content-Type", "application/json")], (body.len() as u64, body.as_bytes()))
    }
}

fn too_slow(part: &str) -> anyhow::Error {
    refuse(408, format!("the request's {part} came too slowly"))
}

fn copy_exactly(from: &mut impl Read, to: &mut impl Write, bytes: u64) -> io::Result<()> {
    if io::copy(&mut from.take(bytes), to)? == bytes { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
