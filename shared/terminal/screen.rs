//! What a terminal shows, and how it is reading input.

use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, LocalModes};
use serde::{Deserialize, Serialize};

use live_model::clock::Millis;
use live_model::event::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// Changes with every output and every key.
    pub version: u64,
    pub cols: usize,
    pub lines: Vec<Line>,
    /// Column and row, from 0.
    pub cursor: (usize, usize),
    pub cursor_visible: bool,
    pub full_screen: bool,
    /// When the person at the keyboard last pressed a key, or 0.
    pub last_key_at: Millis,
    /// When anyone last typed, from the page too, or 0.
    #[serde(default)]
    pub last_typed_at: Millis,
    pub bracketed_paste: bool,
    /// The program expects the arrow keys as `ESC O A`, not `ESC [ A`.
    pub application_cursor: bool,
    /// Keys were typed that no Enter has sent yet.
    pub draft: bool,
    pub reading: InputMode,
    /// The foreground process group, or 0.
    pub foreground: i32,
}

/// How the program on a terminal is reading its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputMode {
    /// The program takes each key as it comes.
    #[default]
    Keys,
    /// The program waits for a line.
    Line,
    /// The same with echo off, as for a password.
    Secret,
    /// Nothing is reading, so keys would go to whatever reads next.
    NotNow,
    /// The command's input is not a terminal.
    Never,
}

impl InputMode {
    /// Inspects a terminal device.
    pub fn of(device: &Path) -> Self {
        let inspect = || -> rustix::io::Result<Self> {
            let terminal =
                rustix::fs::open(device, OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
            let modes = termios::tcgetattr(&terminal)?.local_modes;
            // Linux refuses even an empty read while another read is blocked. Other systems cannot tell.
            let awaited = || !cfg!(target_os = "linux") || rustix::io::read(&terminal, &mut [0; 0]).is_err();
            Ok(match (modes.contains(LocalModes::ICANON), modes.contains(LocalModes::ECHO)) {
                (false, _) => Self::Keys,
                (true, false) => Self::Secret,
                (true, true) if awaited() => Self::Line,
                (true, true) => Self::NotNow,
            })
        };
        inspect().unwrap_or(Self::Never)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
}

impl Line {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), spans: Vec::new() }
    }

    /// The escape sequences that draw the line.
    pub fn paint(&self) -> String {
        let (mut painted, mut spans) = (String::new(), self.spans.iter().peekable());
        for (index, character) in self.text.chars().enumerate() {
            if let Some(span) = spans.peek().filter(|span| span.start == index) {
                painted += &format!("\x1b[{}m", span.sgr);
            }
            painted.push(character);
            if spans.next_if(|span| span.end == index + 1).is_some() {
                painted.push_str("\x1b[m");
            }
        }
        painted
    }
}

impl Screen {
    /// The cursor's line, in the parts before and from the cursor.
    pub fn around_cursor(&self) -> (&str, &str) {
        let text = self.lines.get(self.cursor.1).map_or("", |line| &line.text);
        let mut column = 0;
        let reached = |character: char| {
            column += unicode_width::UnicodeWidthChar::width(character).unwrap_or(1);
            column > self.cursor.0
        };
        text.split_at(text.find(reached).unwrap_or(text.len()))
    }

    /// The lines that are not blank, trimmed, from the bottom up.
    pub fn lines_upwards(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().rev().map(|line| line.text.trim()).filter(|line| !line.is_empty())
    }

    pub fn contains(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.text.contains(text))
    }
}
