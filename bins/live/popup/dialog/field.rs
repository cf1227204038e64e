//! The text field for a reason, a comment or an answer, with the keys of a shell's line editor.

use live_terminal::keys::{Key, Press};
use rustyline::line_buffer::{ChangeListener, DeleteListener, Direction, LineBuffer};
use rustyline::{At, Word};

pub struct Field {
    buffer: LineBuffer,
    /// What the last key that cuts words or lines took away. Ctrl-Y puts it back.
    cut: String,
}

/// Keeps what one edit deletes.
#[derive(Default)]
struct Deleted(String);

impl DeleteListener for Deleted {
    fn delete(&mut self, _at: usize, text: &str, _direction: Direction) {
        self.0 += text;
    }
}

impl ChangeListener for Deleted {
    fn insert_char(&mut self, _at: usize, _character: char) {}
    fn insert_str(&mut self, _at: usize, _text: &str) {}
    fn replace(&mut self, _at: usize, _old: &str, _new: &str) {}
}

impl Default for Field {
    fn default() -> Self {
        Self { buffer: LineBuffer::with_capacity(0), cut: String::new() }
    }
}

impl Field {
    pub fn text(&self) -> &str {
        self.buffer.as_str()
    }

    /// The text before the cursor, under it, and after it.
    pub fn around_cursor(&self) -> [&str; 3] {
        let (text, at) = (self.text(), self.buffer.pos());
        let next = self.buffer.next_pos(1).unwrap_or(at);
        [&text[..at], &text[at..next], &text[next..]]
    }

    pub(super) fn take(&mut self) -> String {
        std::mem::take(self).buffer.into_string()
    }

    pub(super) fn insert(&mut self, text: &str) {
        let at = self.buffer.pos();
        self.buffer.insert_str(at, text, &mut Deleted::default());
        self.buffer.set_pos(at + text.len());
    }

    pub(super) fn edit(&mut self, press: &Press) {
        let (buffer, mut cut) = (&mut self.buffer, Deleted::default());
        match press.key {
            Key::Left | Key::Ctrl('b') => _ = buffer.move_backward(1),
            Key::Right | Key::Ctrl('f') => _ = buffer.move_forward(1),
            Key::WordLeft | Key::Alt('b') => _ = buffer.move_to_prev_word(Word::Emacs, 1),
            Key::WordRight | Key::Alt('f') => _ = buffer.move_to_next_word(At::AfterEnd, Word::Emacs, 1),
            Key::Home | Key::Ctrl('a') => _ = buffer.move_home(),
            Key::End | Key::Ctrl('e') => _ = buffer.move_end(),
            Key::Backspace => _ = buffer.backspace(1, &mut Deleted::default()),
            Key::Delete | Key::Ctrl('d') => _ = buffer.delete(1, &mut Deleted::default()),
            Key::Ctrl('w') => _ = buffer.delete_prev_word(Word::Big, 1, &mut cut),
            Key::Alt('\x7f') => _ = buffer.delete_prev_word(Word::Emacs, 1, &mut cut),
            Key::Alt('d') => _ = buffer.delete_word(At::AfterEnd, Word::Emacs, 1, &mut cut),
            Key::Ctrl('u') => _ = buffer.discard_line(&mut cut),
            Key::Ctrl('k') => _ = buffer.kill_line(&mut cut),
            Key::Ctrl('y') => self.insert(&self.cut.clone()),
            _ => {
                let mut typed = String::new();
                press.edit(&mut typed);
                self.insert(&typed);
            }
        }
        if !cut.0.is_empty() {
            self.cut = cut.0;
        }
    }
}
