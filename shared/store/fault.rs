//! The ways in which the database itself fails, for callers that suggest a fix.

use std::fmt;

use rusqlite::ErrorCode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Locked,
    Full,
    NotWritable,
}

impl Fault {
    pub fn of(error: &anyhow::Error) -> Option<Self> {
        if let Some(fault) = error.downcast_ref() {
            return Some(*fault);
        }
        match error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()? {
            ErrorCode::DatabaseBusy => Some(Self::Locked),
            ErrorCode::DiskFull => Some(Self::Full),
            ErrorCode::ReadOnly | ErrorCode::CannotOpen => Some(Self::NotWritable),
            _ => None,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Locked => write!(out, "the database is locked by another process"),
            Self::Full => write!(
                out,
                "no room in the log: free the disk, run `live rm --older-than 30d`, or raise {}",
                live_os::env::MAX_LOG
            ),
            Self::NotWritable => write!(out, "the database cannot be written"),
        }
    }
}

impl std::error::Error for Fault {}
