//! The heads of HTTP messages.

use std::io::{BufRead, Read};

use anyhow::{Result, bail, ensure};
use httparse::{EMPTY_HEADER, Status};

use super::refuse;

const MAX_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 128;
/// Headers about one connection, which each hop writes anew.
const HOP_HEADERS: &[&str] =
    &["connection", "content-length", "date", "expect", "keep-alive", "te", "transfer-encoding", "upgrade"];

#[derive(Default)]
pub struct Headers(Vec<(String, String)>);

impl Headers {
    fn of(parsed: &[httparse::Header]) -> Self {
        Self(parsed.iter().map(|header| (header.name.into(), String::from_utf8_lossy(header.value).into())).collect())
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub(super) fn lists(&self, name: &str, word: &str) -> bool {
        self.all(name).flat_map(|value| value.split(',')).any(|found| found.trim().eq_ignore_ascii_case(word))
    }

    /// Those that a proxy passes on.
    pub fn end_to_end(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        all.filter(|(name, _)| !HOP_HEADERS.iter().any(|hop| name.eq_ignore_ascii_case(hop)))
    }

    /// `None` for a chunked body. Where two readers could disagree on a body's end, it is refused.
    fn body_bytes(&self) -> Result<Option<u64>> {
        let [lengths, codings] = ["content-length", "transfer-encoding"].map(|name| Vec::from_iter(self.all(name)));
        match (&lengths[..], &codings[..]) {
            ([], []) => Ok(Some(0)),
            ([], [coding]) if coding.eq_ignore_ascii_case("chunked") => Ok(None),
            ([length], []) if !length.starts_with('+') => length.parse().map(Some).map_err(|_| malformed()),
            _ => Err(malformed()),
        }
    }
}

#[derive(Default)]
pub struct RequestHead {
    pub method: String,
    /// The path and the query, still encoded.
    pub target: String,
    pub headers: Headers,
    /// `None` for a chunked body.
    pub body_bytes: Option<u64>,
    /// Whether the client closes the connection after the reply.
    pub(super) is_last: bool,
}

pub struct ReplyHead {
    pub status: u16,
    pub headers: Headers,
    pub body_bytes: u64,
}

pub(super) fn read_request(reader: &mut impl BufRead) -> Result<RequestHead> {
    let (bytes, mut room) = (read(reader)?, [EMPTY_HEADER; MAX_HEADERS]);
    let mut parsed = httparse::Request::new(&mut room);
    check(parsed.parse(&bytes))?;
    let (headers, (method, target)) = (Headers::of(parsed.headers), parsed.method.zip(parsed.path).unwrap_or_default());
    let is_last = parsed.version == Some(0) || headers.lists("connection", "close");
    Ok(RequestHead {
        method: method.into(),
        target: target.into(),
        body_bytes: headers.body_bytes()?,
        headers,
        is_last,
    })
}

/// Reads the head of a reply of `live-serve`, which always gives a length.
pub fn read_reply(reader: &mut impl BufRead) -> Result<ReplyHead> {
    let (bytes, mut room) = (read(reader)?, [EMPTY_HEADER; MAX_HEADERS]);
    let mut parsed = httparse::Response::new(&mut room);
    check(parsed.parse(&bytes))?;
    let (status, headers) = (parsed.code.unwrap_or_default(), Headers::of(parsed.headers));
    Ok(ReplyHead { status, body_bytes: headers.body_bytes()?.unwrap_or_default(), headers })
}

/// A head as it is sent. The same bytes are never passed on, so no two hops can read them differently.
pub fn write<'a>(
    first_line: &str,
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    body_bytes: u64,
    is_last: bool,
) -> String {
    let lines = String::from_iter(headers.into_iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]));
    let closing = if is_last { "Connection: close\r\n" } else { "" };
    format!("{first_line}\r\n{lines}Content-Length: {body_bytes}\r\n{closing}\r\n")
}

/// Reads up to the blank line that ends a head.
fn read(reader: &mut impl BufRead) -> Result<Vec<u8>> {
    let (mut head, mut reader) = (Vec::new(), reader.take(MAX_BYTES));
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            ensure!(reader.limit() == 0, "the connection closed inside a head");
            bail!(refuse(431, format!("a request's head holds at most {} KiB", MAX_BYTES >> 10)));
        }
    }
    Ok(head)
}

fn check(parsed: httparse::Result<usize>) -> Result<()> {
    match parsed {
        Ok(Status::Complete(_)) => Ok(()),
        Err(httparse::Error::TooManyHeaders) => {
            Err(refuse(431, format!("a request has at most {MAX_HEADERS} headers")))
        }
        _ => Err(malformed()),
    }
}

fn malformed() -> anyhow::Error {
    refuse(400, "the request is malformed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_comes_the_next_hop_gets_one_plain_head_with_one_length() {
        let sample =
            b"POST /api/sign-in?a=b HTTP/1.1\r\nHost: localhost\r\nContent-Length: 12\r\nConnection: upgrade\r\n\r\n";
        #[rustfmt::skip]
        let pieces: &[&[u8]] = &[
            b"\r", b"\n", b"\r\n", b" ", b"\t", b":", b"\0", b"\xff", b"+", b"99999999", b"\r\n folded",
            b"\nContent-Length: 3", b"\r\ntransfer-encoding: chunked", b"\r\nExpect: 100-continue",
        ];
        let (mut rng, mut passed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut bytes = sample.to_vec();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..bytes.len());
                bytes.splice(at..(at + rng.usize(..3)).min(bytes.len()), pieces[rng.usize(..pieces.len())].to_vec());
            }
            let Ok(RequestHead { method, target, headers, body_bytes: Some(length), .. }) =
                read_request(&mut &bytes[..])
            else {
                continue;
            };
            let head = write(&format!("{method} {target} HTTP/1.1"), headers.end_to_end(), length, true).to_lowercase();
            let lines = Vec::from_iter(head.strip_suffix("\r\n\r\n").unwrap().split("\r\n"));
            assert!(
                lines.iter().all(|line| line.starts_with(|c| c > ' ') && !line.contains(['\r', '\n', '\0'])),
                "{head:?}"
            );
            let named = |name| Vec::from_iter(lines.iter().filter_map(|line| line.strip_prefix(name)));
            assert_eq!(named("content-length: "), [length.to_string()], "{head:?}");
            assert_eq!(named("connection: "), ["close"], "{head:?}");
            assert!(named("transfer-encoding:").is_empty(), "{head:?}");
            passed += 1;
        }
        assert!(passed > 1000, "only {passed} heads were passed on");
    }
}
