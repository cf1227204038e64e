//! The link between an attached terminal and a session's `live-pty`.
//!
//! Keys and output travel as frames of plain bytes, and everything else as frames of JSON.

use std::io::{BufReader, Read};
use std::os::unix::net::UnixStream;

use rustix::termios::Winsize;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::AlertStyle;
use crate::fd::CHUNK_BYTES;

/// The session's socket on which `live-pty` takes a new terminal.
pub const SOCKET: &str = "attach";
const MAX_FRAME_BYTES: usize = 1 << 20;
const BYTES: u8 = 0;
const JSON: u8 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub enum FromTerminal {
    /// Opens the link. `typed_ahead` is `None` if the job is in the background, and so has no keyboard yet.
    Hello {
        size: Size,
        alerts: AlertStyle,
        typed_ahead: Option<Vec<u8>>,
    },
    TookKeyboard {
        typed_ahead: Vec<u8>,
    },
    ReleasedKeyboard,
    Resize(Size),
    Signal {
        signal: i32,
        whole_group: bool,
    },
    /// Continues a stopped command, as `fg` or `bg` does.
    Continue {
        foreground: bool,
    },
    /// Detaches. In place of `Hello`, it has the command start with no terminal.
    Leave,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromSession {
    /// For the `live` that started the session.
    Began {
        session: String,
    },
    /// The session's screen is this terminal's from now on. The `live` that started it answers with `Hello`.
    Ready,
    Stopped {
        signal: i32,
    },
    /// The terminal's modes are reset, and no more output follows. Unless it asked to leave, another has taken over.
    Detached,
    Ended {
        wait_status: i32,
    },
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Size {
    cells: (u16, u16),
    pixels: (u16, u16),
}

impl From<Winsize> for Size {
    fn from(size: Winsize) -> Self {
        Self { cells: (size.ws_col, size.ws_row), pixels: (size.ws_xpixel, size.ws_ypixel) }
    }
}

impl From<Size> for Winsize {
    fn from(Size { cells, pixels }: Size) -> Self {
        Self { ws_col: cells.0, ws_row: cells.1, ws_xpixel: pixels.0, ws_ypixel: pixels.1 }
    }
}

pub enum Frame<T> {
    Bytes(Vec<u8>),
    Message(T),
}

pub fn encode_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes.chunks(CHUNK_BYTES).for_each(|chunk| push_frame(&mut encoded, BYTES, chunk));
    encoded
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut encoded = Vec::new();
    push_frame(&mut encoded, JSON, &serde_json::to_vec(message).expect("a message is plain data"));
    encoded
}

fn push_frame(encoded: &mut Vec<u8>, kind: u8, body: &[u8]) {
    encoded.push(kind);
    encoded.extend_from_slice(&(body.len() as u32).to_le_bytes());
    encoded.extend_from_slice(body);
}

/// The frames that arrive, until the link closes or carries something else.
pub fn frames<T: DeserializeOwned>(link: UnixStream) -> impl Iterator<Item = Frame<T>> {
    let mut reader = BufReader::new(link);
    std::iter::from_fn(move || {
        let mut header = [0; 5];
        reader.read_exact(&mut header).ok()?;
        let [kind, length @ ..] = header;
        let mut body = vec![0; Some(u32::from_le_bytes(length) as usize).filter(|length| *length <= MAX_FRAME_BYTES)?];
        reader.read_exact(&mut body).ok()?;
        if kind == BYTES { Some(Frame::Bytes(body)) } else { serde_json::from_slice(&body).ok().map(Frame::Message) }
    })
}

/// Like [`frames`], for a link that carries no keys or output.
pub fn messages<T: DeserializeOwned>(link: UnixStream) -> impl Iterator<Item = T> {
    frames(link).filter_map(|frame| if let Frame::Message(message) = frame { Some(message) } else { None })
}
