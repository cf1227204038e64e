//! The client of the `live-pty` that owns a session's terminal: one JSON line each way, over a socket.
//! Screens and keystrokes use this socket, and are never written to the log.

use std::io::{BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use live_os::home::Home;
use live_os::lines;

use crate::screen::Screen;

const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Request {
    /// The screen, as soon as its version differs from `after` or `wait_ms` have passed.
    Screen { after: Option<u64>, wait_ms: u64 },
    /// Sends keys to the command. With `if_version`, only if nothing was drawn or typed since that screen.
    Type { text: String, if_version: Option<u64> },
    /// Shows a yellow `[live]` line to the person at the keyboard. The command does not see it.
    Notice { text: String },
    /// Rings the bell of the real terminal, and has it show a notification if it can.
    Alert { title: String, body: String },
    /// Hangs up on the command, and kills it if it does not exit.
    HangUp,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    Screen(Screen),
    Done,
    /// The screen or the draft changed, so nothing was typed.
    Stale,
    /// Nobody is at the terminal.
    Detached,
    Error(String),
}

pub struct Terminal {
    pub socket: PathBuf,
}

impl Terminal {
    pub fn of(home: &Home, session: &str) -> Result<Self> {
        Ok(Self { socket: home.session_socket(session, "pty")? })
    }

    pub fn screen(&self) -> Result<Screen> {
        self.next_screen(None, Duration::ZERO)
    }

    /// Waits up to `wait` for a screen other than version `after`.
    pub fn next_screen(&self, after: Option<u64>, wait: Duration) -> Result<Screen> {
        match self.ask(&Request::Screen { after, wait_ms: wait.as_millis() as u64 }, wait)? {
            Response::Screen(screen) => Ok(screen),
            other => bail!("the terminal answered {other:?} in place of a screen"),
        }
    }

    pub fn type_keys(&self, text: &str) -> Result<()> {
        self.ask(&Request::Type { text: text.into(), if_version: None }, Duration::ZERO).map(drop)
    }

    /// Types only if the terminal is still as `seen`, so that keys never land in a dialog that has
    /// just opened, or in a new draft. Returns whether it typed.
    pub fn type_if_unchanged(&self, seen: &Screen, text: &str) -> Result<bool> {
        let request = Request::Type { text: text.into(), if_version: Some(seen.version) };
        Ok(matches!(self.ask(&request, Duration::ZERO)?, Response::Done))
    }

    pub fn notice(&self, text: &str) -> Result<()> {
        self.ask(&Request::Notice { text: text.into() }, Duration::ZERO).map(drop)
    }

    /// Returns whether a terminal was attached to get the alert.
    pub fn alert(&self, title: &str, body: &str) -> Result<bool> {
        let request = Request::Alert { title: title.into(), body: body.into() };
        Ok(matches!(self.ask(&request, Duration::ZERO)?, Response::Done))
    }

    /// Ends the command. `pty` is the process of its `live-pty`, which may not be listening yet.
    pub fn hang_up(&self, pty: i32) {
        if self.ask(&Request::HangUp, Duration::ZERO).is_err() {
            live_os::signals::send(pty, libc::SIGTERM);
        }
    }

    fn ask(&self, request: &Request, wait: Duration) -> Result<Response> {
        let exchange = || -> Result<Response> {
            let mut stream = UnixStream::connect(&self.socket)?;
            stream.set_read_timeout(Some(wait + REPLY_TIMEOUT))?;
            stream.set_write_timeout(Some(REPLY_TIMEOUT))?;
            writeln!(stream, "{}", serde_json::to_string(request)?)?;
            let reply = lines::read_line(&mut BufReader::new(stream))?.context("it has closed")?;
            Ok(serde_json::from_slice(&reply)?)
        };
        match exchange().context("cannot reach the session's terminal")? {
            Response::Error(error) => bail!(error),
            response => Ok(response),
        }
    }
}
