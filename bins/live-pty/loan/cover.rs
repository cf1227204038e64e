//! Covering the real screen with the popup's picture, and leaving no trace afterwards.
//!
//! The picture is painted on the alternate screen. The command's output is held meanwhile, and written
//! unchanged when the cover comes off, which leaves screen, scrollback and modes as it alone would have.

use std::time::Duration;

use live_os::sync::locked;
use live_terminal::Line;
use live_terminal::popup;

use super::scan::Scanner;
use crate::emulator::Emulator;
use crate::relay::Relay;
use crate::streams;

/// With this much held, the cover comes off for an instant.
const MAX_HELD_BYTES: usize = 1 << 20;
/// How long a command gets to finish an escape sequence before the cover cuts it off.
const SEQUENCE_PATIENCE: Duration = Duration::from_millis(200);

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
/// No cursor, ASCII, and no synchronized update left open, which would hide the picture.
const FOR_PAINTING: &str = "\x1b[?25l\x1b(B\x1b[?2026l";

#[derive(Default)]
pub struct Screen {
    wanted: bool,
    picture: Vec<Line>,
    cover: Option<Cover>,
    scanner: Scanner,
}

struct Cover {
    painted: Vec<Line>,
    held: Vec<u8>,
    cursor_visible: bool,
    beneath: Beneath,
}

enum Beneath {
    /// The terminal keeps it. Each of its screens has its own keyboard flags, so these were copied over.
    MainScreen { copied_flags: bool },
    /// The command is on the alternate screen itself, so that has to be painted again from this copy.
    FullScreen(Box<Emulator>),
}

impl Screen {
    fn put_on(&mut self, emulator: &Emulator) -> String {
        let (beneath, start) = if emulator.is_full_screen() {
            let (mut copy, (columns, rows)) = (Box::new(Emulator::new(false)), emulator.terminal.size());
            copy.resize(columns, rows);
            copy.feed(emulator.terminal.dump().as_bytes());
            (Beneath::FullScreen(copy), SAVE_CURSOR.to_owned())
        } else {
            let flags = self.scanner.keyboard_flags().map(|flags| format!("\x1b[>{flags}u"));
            (Beneath::MainScreen { copied_flags: flags.is_some() }, format!("\x1b[?1049h{}", flags.unwrap_or_default()))
        };
        let cursor_visible = emulator.terminal.cursor().visible;
        self.cover = Some(Cover { painted: Vec::new(), held: Vec::new(), cursor_visible, beneath });
        start + FOR_PAINTING
    }

    fn take_off(&mut self) -> Vec<u8> {
        let Some(cover) = self.cover.take() else { return Vec::new() };
        let restore = match cover.beneath {
            Beneath::MainScreen { copied_flags } => format!("{}\x1b[?1049l", if copied_flags { "\x1b[<u" } else { "" }),
            Beneath::FullScreen(copy) => popup::paint(&[], &copy.screen().lines) + RESTORE_CURSOR,
        };
        let cursor = if cover.cursor_visible { "\x1b[?25h" } else { "" };
        [restore.as_bytes(), cursor.as_bytes(), &cover.held].concat()
    }

    /// What brings the real screen up to date with the picture.
    fn repaint(&mut self, emulator: &Emulator, cut_off: bool) -> String {
        let ready = !self.picture.is_empty() && (cut_off || emulator.is_between_sequences());
        let start = if ready && self.cover.is_none() { self.put_on(emulator) } else { String::new() };
        let Some(cover) = self.cover.as_mut().filter(|cover| cover.painted != self.picture) else { return start };
        let changes = popup::paint(&cover.painted, &self.picture);
        cover.painted.clone_from(&self.picture);
        start + &changes
    }
}

impl Relay {
    /// Writes to the real screen, or holds the bytes while it is covered. The caller holds `drawing`.
    pub fn display(&self, output: &[u8], patience: Option<Duration>) -> std::io::Result<()> {
        let Some(console) = &self.console else { return Ok(()) };
        let mut screen = locked(&self.loan.screen);
        let asks = screen.scanner.scan(output);
        let Some(cover) = &mut screen.cover else { return streams::write_all(&console.display, output, patience) };
        cover.held.extend(output);
        // A command that asks where the cursor is waits for the answer, and only the real screen knows it.
        if asks || cover.held.len() > MAX_HELD_BYTES {
            return streams::write_all(&console.display, &screen.take_off(), patience);
        }
        Ok(())
    }

    /// Puts back a cover that had to come off. The caller holds `drawing`, and the emulator is up to date.
    pub fn keep_covered(&self) {
        self.repaint(false);
    }

    fn repaint(&self, cut_off: bool) {
        let mut screen = locked(&self.loan.screen);
        if screen.wanted {
            let painted = screen.repaint(&locked(&self.emulator), cut_off);
            self.write(painted.as_bytes());
        }
    }

    pub(super) fn set_picture(&self, lines: Vec<Line>) {
        locked(&self.loan.screen).picture = lines;
        self.show_picture();
    }

    pub(super) fn set_picture_wanted(&self, wanted: bool) {
        let was_wanted = std::mem::replace(&mut locked(&self.loan.screen).wanted, wanted);
        if wanted {
            return self.show_picture();
        }
        if was_wanted || locked(&self.loan.screen).cover.is_some() {
            let _drawing = locked(&self.drawing);
            let mut screen = locked(&self.loan.screen);
            screen.picture.clear();
            self.write(&screen.take_off());
        }
    }

    fn show_picture(&self) {
        let waits = matches!(*locked(&self.loan.screen), Screen { wanted: true, cover: None, .. });
        let in_sequence = |emulator: &mut Emulator| waits && !emulator.is_between_sequences();
        let waited = self.changed.wait_timeout_while(locked(&self.emulator), SEQUENCE_PATIENCE, in_sequence);
        let cut_off = waited.is_ok_and(|(_, waited)| waited.timed_out());
        let _drawing = locked(&self.drawing);
        self.repaint(cut_off);
    }

    /// Lets out what was written for the old size, before anything comes for the new.
    pub fn resize_loan(&self, size: rustix::termios::Winsize) {
        let mut tmux = locked(&self.loan.tmux);
        let Some(running) = tmux.as_mut() else { return };
        let _drawing = locked(&self.drawing);
        let mut screen = locked(&self.loan.screen);
        if let Some(Cover { beneath: Beneath::FullScreen(copy), .. }) = &mut screen.cover {
            copy.resize(size.ws_col.into(), size.ws_row.into());
        }
        self.write(&screen.take_off());
        screen.picture = running.resize(size);
        drop(screen);
        self.keep_covered();
    }

    fn write(&self, bytes: &[u8]) {
        let _ = self.console.as_ref().map(|console| streams::write_all(&console.display, bytes, None));
    }
}
