//! Errors that the caller can fix, as opposed to faults of the machine.

use std::fmt;

/// Why an operation was refused. The text is shown to the caller.
#[derive(Debug)]
pub enum Refusal {
    Unknown(String),
    Invalid(String),
    /// It was possible earlier, but the request is settled or the session has ended.
    TooLate(String),
    TooLarge(String),
    /// The caller has no valid token.
    Unauthenticated(String),
    /// The caller's role does not allow it.
    Forbidden(String),
    /// The caller sent something that is out of date, and must fetch it again.
    Stale(String),
    /// The caller is over a rate limit or a count.
    TooMany(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown(text)
            | Self::Invalid(text)
            | Self::TooLate(text)
            | Self::TooLarge(text)
            | Self::Unauthenticated(text)
            | Self::Forbidden(text)
            | Self::Stale(text)
            | Self::TooMany(text) => out.write_str(text),
        }
    }
}

impl std::error::Error for Refusal {}
