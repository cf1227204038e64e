//! Replies, and the headers that every one of them carries.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use live_os::http::Refused;
use live_store::Refusal;
use serde::Serialize;
use serde_json::json;

const JSON: &str = "application/json";
/// Less than this gains nothing from compression.
const MIN_GZIP_BYTES: usize = 256;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// A reply's own header of the same name wins.
const DEFAULT_HEADERS: &[(&str, &str)] = &[
    ("Content-Security-Policy", POLICY),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
    ("Vary", "Accept-Encoding"),
    ("Server", "live"),
];

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Cow<'static, [u8]>,
}

impl Reply {
    pub fn new(content_type: &str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, headers: vec![("Content-Type", content_type.into())], body: body.into() }
    }

    pub fn json(value: impl Serialize) -> Result<Self> {
        Ok(Self::new(JSON, serde_json::to_vec(&value)?))
    }

    /// Success, with nothing to say.
    pub fn done() -> Result<Self> {
        Self::json(json!({}))
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn error(status: u16, message: &str) -> Self {
        let reply = Self { status, ..Self::new(JSON, json!({ "error": message }).to_string().into_bytes()) };
        match status {
            401 => reply.header("WWW-Authenticate", "Bearer"),
            429 => reply.header("Retry-After", "60"),
            _ => reply,
        }
    }

    /// Adds the default headers, and compresses the body if the client takes that.
    pub fn finish(mut self, gzip: bool) -> Self {
        let missing: Vec<_> = DEFAULT_HEADERS.iter().filter(|(name, _)| !self.has(name)).collect();
        self.headers.extend(missing.into_iter().map(|(name, value)| (*name, value.to_string())));
        if !gzip || self.body.len() < MIN_GZIP_BYTES || self.has("Content-Encoding") {
            return self;
        }
        // The page's files are small and are sent seldom; events are neither.
        let is_json = self.headers.iter().any(|(_, value)| value == JSON);
        let mut encoder = GzEncoder::new(Vec::new(), if is_json { Compression::fast() } else { Compression::best() });
        match encoder.write_all(&self.body).and_then(|()| encoder.finish()) {
            Ok(packed) => Self { body: packed.into(), ..self }.header("Content-Encoding", "gzip"),
            Err(_) => self,
        }
    }

    fn has(&self, header: &str) -> bool {
        self.headers.iter().any(|(name, _)| *name == header)
    }
}

/// The status for an error: 500 unless it is the caller's to mend.
pub fn status_of(error: &anyhow::Error) -> u16 {
    match error.downcast_ref() {
        Some(Refusal::Invalid(_)) => 400,
        Some(Refusal::Unknown(_)) => 404,
        Some(Refusal::TooLate(_)) => 409,
        Some(Refusal::TooLarge(_)) => 413,
        Some(Refusal::Unauthenticated(_)) => 401,
        Some(Refusal::Forbidden(_)) => 403,
        Some(Refusal::Stale(_)) => 412,
        Some(Refusal::TooMany(_)) => 429,
        None => error.downcast_ref::<Refused>().map_or(500, |refused| refused.status),
    }
}
