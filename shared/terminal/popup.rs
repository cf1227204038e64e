//! What the popup and `live-pty` agree on: how tmux is asked for a popup, and how a terminal is borrowed.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::Line;
use live_os::home::Home;
use live_os::program;

/// The session's socket on which `live-pty` takes a [`Borrow`].
pub const SOCKET: &str = "loan";
/// The rows, or columns, that tmux's border takes.
pub const BORDER: u16 = 2;
const MAX_WIDTH: u16 = 132;

/// The first line on a connection. Whatever it borrows is given back when the connection closes.
#[derive(Debug, Serialize, Deserialize)]
pub enum Borrow {
    /// Shows the popup in a private tmux. The connection closes when that has ended.
    Screen(Popup),
    /// Everything typed comes down the connection, which answers with [`Taken`] lines.
    Keyboard,
    /// The connection closes when the recall key is pressed. The agent does not get that key.
    RecallKey,
}

/// The popup's acknowledgement of input. Unacknowledged bytes go to the agent, so none are lost if the popup dies.
#[derive(Debug, Serialize, Deserialize)]
pub struct Taken {
    pub bytes: usize,
    pub for_agent: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Popup {
    /// The rows that would show the whole request.
    pub height: u16,
    /// Requests up to this `seq` were dismissed, and are not shown.
    pub after: i64,
}

impl Borrow {
    pub fn send(&self, home: &Home, session: &str) -> Result<UnixStream> {
        let socket = home.session_socket(session, SOCKET)?;
        let mut stream = UnixStream::connect(socket).context("cannot reach the session's terminal")?;
        stream.write_all(format!("{}\n", serde_json::to_string(self)?).as_bytes())?;
        Ok(stream)
    }
}

pub fn width(terminal_columns: u16) -> u16 {
    if terminal_columns < 60 { terminal_columns } else { MAX_WIDTH.min(terminal_columns - 4) }
}

impl Popup {
    /// The end of a `display-popup` command, with only the flags that tmux 3.2 has. It holds numbers,
    /// our own paths and the session's id: the popup reads the request from the log for itself.
    pub fn arguments(self, home: &Home, session: &str, (columns, rows): (u16, u16)) -> Result<Vec<OsString>> {
        // At the top, and short of the bottom, where agents keep the draft and their own prompts.
        let room = if rows < 20 { rows } else { rows - 4 };
        let height = self.height.saturating_add(BORDER).min(room);
        let flags = format!("-E -x C -y {height} -w {} -h {height}", width(columns));
        let show = [format!("--after={}", self.after), format!("--room={}", room - height)];
        let flags = flags.split(' ').map(OsString::from);
        Ok(flags.chain(command(home, session, "show")?).chain(show.map(Into::into)).collect())
    }
}

/// A `live popup` command as separate words, which tmux runs with no shell.
pub fn command(home: &Home, session: &str, part: &str) -> Result<Vec<OsString>> {
    // The slash keeps a name that ends in `;` from ending tmux's command.
    Ok(vec![program::sibling("live")?.into(), "popup".into(), home.join("").into(), session.into(), part.into()])
}

/// Whether a `live-pty` is there to catch the recall key.
pub fn can_recall(home: &Home, session: &str) -> bool {
    home.session_socket(session, SOCKET).is_ok_and(|socket| socket.exists())
}

/// The escape sequences that turn a screen showing `known` into one showing `lines`. They never scroll.
pub fn paint(known: &[Line], lines: &[Line]) -> String {
    let changed = lines.iter().enumerate().filter(|(row, line)| known.get(*row) != Some(line));
    changed.map(|(row, line)| format!("\x1b[{};1H\x1b[m\x1b[2K{}", row + 1, line.paint())).collect()
}
