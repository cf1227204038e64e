//! What the relay of a command's terminal and that terminal's leader say to each other.

use std::io::{BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Starts `live-pty` as a leader. The link's descriptor follows, then the command.
pub const LEAD: &str = "--lead";

/// How long a command has between the hang-up and being killed.
pub const KILL_DELAY: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// The first order. A command started in the background is stopped when it first uses its terminal.
    Start {
        foreground: bool,
    },
    Foreground,
    Signal {
        signal: i32,
        whole_group: bool,
    },
    HangUp,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Stopped { signal: i32 },
    Ended { wait_status: i32 },
}

pub fn send(mut link: &UnixStream, message: &impl Serialize) {
    let _ = serde_json::to_string(message).map(|line| link.write_all((line + "\n").as_bytes()));
}

pub fn receive<T: DeserializeOwned>(link: UnixStream) -> impl Iterator<Item = T> {
    serde_json::Deserializer::from_reader(BufReader::new(link)).into_iter().map_while(Result::ok)
}
