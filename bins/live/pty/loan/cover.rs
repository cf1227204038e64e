//! Covering the real screen with the popup's picture, and leaving no trace afterwards.
//!
//! The picture is painted on the alternate screen. The command's output is held meanwhile, and written
//! unchanged when the cover comes off, which leaves screen, scrollback and modes as it alone would have.

use std::time::Duration;

use live_os::sync::locked;
use live_terminal::Line;
use live_terminal::popup;

use super::Loan;
use crate::pty::emulator::Emulator;
use crate::pty::sequences::{self, Sequences};

/// When this much output is held back, the screen is uncovered for an instant to write it.
const MAX_HELD_BYTES: usize = 1 << 20;
/// How long a command gets to finish an escape sequence before the cover cuts it off.
const SEQUENCE_TIMEOUT: Duration = Duration::from_millis(200);

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
/// No cursor, ASCII, and no synchronized update left open, which would hide the picture.
const FOR_PAINTING: &str = "\x1b[?25l\x1b(B\x1b[?2026l";

#[derive(Default)]
pub struct Screen {
    wanted: bool,
    picture: Vec<Line>,
    cover: Option<Cover>,
}

struct Cover {
    painted: Vec<Line>,
    held: Vec<u8>,
    held_sequences: Sequences,
    cursor_visible: bool,
    beneath: Beneath,
}

enum Beneath {
    /// The terminal saves the main screen itself. Each screen has its own keyboard flags, so they may have been copied.
    MainScreen { copied_flags: bool },
    /// The command is on the alternate screen itself, so that has to be painted again from this copy.
    FullScreen(Box<Emulator>),
}

impl Screen {
    fn cover_screen(&mut self, emulator: &Emulator) -> String {
        let (beneath, start) = if emulator.is_full_screen() {
            let (mut copy, (columns, rows)) = (Box::new(Emulator::new(false)), emulator.terminal.size());
            copy.resize(columns, rows);
            copy.feed(emulator.terminal.dump().as_bytes());
            (Beneath::FullScreen(copy), SAVE_CURSOR.to_owned())
        } else {
            let flags = emulator.modes.keyboard_flags().map(|flags| format!("\x1b[>{flags}u"));
            (Beneath::MainScreen { copied_flags: flags.is_some() }, format!("\x1b[?1049h{}", flags.unwrap_or_default()))
        };
        let cursor_visible = emulator.terminal.cursor().visible;
        self.cover = Some(Cover {
            painted: Vec::new(),
            held: Vec::new(),
            held_sequences: Sequences::default(),
            cursor_visible,
            beneath,
        });
        start + FOR_PAINTING
    }

    fn uncover_screen(&mut self) -> Vec<u8> {
        let Some(cover) = self.cover.take() else { return Vec::new() };
        let restore = match cover.beneath {
            Beneath::MainScreen { copied_flags } => format!("{}\x1b[?1049l", if copied_flags { "\x1b[<u" } else { "" }),
            Beneath::FullScreen(copy) => popup::paint(&[], &copy.screen().lines) + RESTORE_CURSOR,
        };
        let cursor = if cover.cursor_visible { "\x1b[?25h" } else { "" };
        [restore.as_bytes(), cursor.as_bytes(), &cover.held].concat()
    }

    /// The escape sequences that bring the real screen up to date with the picture.
    fn repaint(&mut self, emulator: &Emulator, cut_off: bool) -> String {
        let ready = !self.picture.is_empty() && (cut_off || emulator.is_between_sequences());
        let start = if ready && self.cover.is_none() { self.cover_screen(emulator) } else { String::new() };
        let Some(cover) = self.cover.as_mut().filter(|cover| cover.painted != self.picture) else { return start };
        let changes = popup::paint(&cover.painted, &self.picture);
        cover.painted.clone_from(&self.picture);
        start + &changes
    }
}

impl Loan {
    /// Writes to the real screen, or holds the bytes while it is covered. The caller holds `drawing`.
    pub fn display(&self, output: &[u8], timeout: Option<Duration>) -> std::io::Result<()> {
        let mut screen = locked(&self.screen);
        let Some(cover) = &mut screen.cover else { return self.terminals.show(output, timeout) };
        cover.held.extend(output);
        let mut asks = false;
        cover.held_sequences.scan(output, |sequence, _| asks |= sequences::is_query(sequence));
        // A command that asks where the cursor is waits for the answer, and only the real screen knows it.
        if asks || cover.held.len() > MAX_HELD_BYTES {
            return self.terminals.show(&screen.uncover_screen(), timeout);
        }
        Ok(())
    }

    /// Puts back a cover that had to come off. The caller holds `drawing`, and the emulator is up to date.
    pub fn keep_covered(&self) {
        self.repaint(false);
    }

    fn repaint(&self, cut_off: bool) {
        let mut screen = locked(&self.screen);
        if screen.wanted {
            let painted = screen.repaint(&locked(&self.terminals.emulator), cut_off);
            self.write(painted.as_bytes());
        }
    }

    pub(super) fn set_picture(&self, lines: Vec<Line>) {
        locked(&self.screen).picture = lines;
        self.show_picture();
    }

    pub(super) fn set_picture_wanted(&self, wanted: bool) {
        let was_wanted = std::mem::replace(&mut locked(&self.screen).wanted, wanted);
        if wanted {
            return self.show_picture();
        }
        if was_wanted || locked(&self.screen).cover.is_some() {
            let _drawing = locked(&self.terminals.drawing);
            self.write(&self.take_cover());
        }
    }

    /// Returns the bytes that take the picture off the real screen, and bring that up to date. The caller holds `drawing`.
    pub fn take_cover(&self) -> Vec<u8> {
        let mut screen = locked(&self.screen);
        screen.wanted = false;
        screen.picture.clear();
        screen.uncover_screen()
    }

    fn show_picture(&self) {
        let waits = matches!(*locked(&self.screen), Screen { wanted: true, cover: None, .. });
        let in_sequence = |emulator: &mut Emulator| waits && !emulator.is_between_sequences();
        let waited =
            self.terminals.changed.wait_timeout_while(locked(&self.terminals.emulator), SEQUENCE_TIMEOUT, in_sequence);
        let cut_off = waited.is_ok_and(|(_, waited)| waited.timed_out());
        let _drawing = locked(&self.terminals.drawing);
        self.repaint(cut_off);
    }

    /// Flushes output that was held for the old size, before any arrives for the new one.
    pub fn resize(&self, size: rustix::termios::Winsize) {
        let mut tmux = locked(&self.tmux);
        let Some(running) = tmux.as_mut() else { return };
        let _drawing = locked(&self.terminals.drawing);
        let mut screen = locked(&self.screen);
        if let Some(Cover { beneath: Beneath::FullScreen(copy), .. }) = &mut screen.cover {
            copy.resize(size.ws_col.into(), size.ws_row.into());
        }
        self.write(&screen.uncover_screen());
        screen.picture = running.resize(size);
        drop(screen);
        self.keep_covered();
    }

    fn write(&self, bytes: &[u8]) {
        let _ = self.terminals.show(bytes, None);
    }
}
