//! The server's side of HTTP/1.1, for `live-serve` and `live-front`, with a bound on every size and wait.
//!
//! httparse reads the heads, but the sockets are ours. tiny_http would buffer a head of any length and keep
//! any number of connections, both before a token is checked, and hyper needs an async runtime.

mod client;
pub mod head;
mod wire;

pub use client::{Client, Request};
pub use wire::{Timed, Wire, is_time_out};

/// The largest body of any request: an attachment's.
pub const MAX_BODY_BYTES: usize = 25 << 20;

/// An error that becomes a reply with this status.
#[derive(Debug)]
pub struct Refused {
    pub status: u16,
    message: String,
}

impl std::fmt::Display for Refused {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refused {}

pub fn refuse(status: u16, message: impl Into<String>) -> anyhow::Error {
    Refused { status, message: message.into() }.into()
}
