//! The error for a command line that makes no sense.

use std::fmt::{self, Display};

#[derive(Debug)]
pub struct Usage(pub String);

impl Usage {
    pub const STATUS: u8 = 2;
}

impl Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}
