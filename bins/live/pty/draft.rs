//! Following the keys, to know whether somebody is in the middle of a line.

use live_terminal::keys::{self, Key, PASTE_END, Press};

/// Whether keys have been typed that no Enter has sent yet. In doubt, it says yes.
#[derive(Default)]
pub struct Draft {
    chars: usize,
    /// A paste, an arrow or an editing key can bring a line of any length.
    unknown: bool,
    pasting: bool,
}

impl Draft {
    pub fn is_open(&self) -> bool {
        self.chars > 0 || self.unknown
    }

    pub fn follow(&mut self, input: &[u8]) {
        for Press { key, raw } in keys::decode(input, true).0 {
            match key {
                // A long paste comes in several reads.
                _ if self.pasting || key == Key::Paste => {
                    (self.unknown, self.pasting) = (true, !raw.ends_with(PASTE_END))
                }
                Key::Enter | Key::Ctrl('c' | 'u') => *self = Self::default(),
                Key::NewLine if raw == "\n" => *self = Self::default(),
                Key::Char(_) => self.chars += 1,
                Key::Backspace => self.chars = self.chars.saturating_sub(1),
                Key::Esc | Key::Ctrl('d' | 'l' | 'z') | Key::Report | Key::Mouse | Key::WheelUp | Key::WheelDown => {}
                _ => self.unknown = true,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_open(keys: &str) -> bool {
        let mut draft = Draft::default();
        draft.follow(keys.as_bytes());
        draft.is_open()
    }

    #[test]
    fn a_draft_is_open_until_it_is_sent_or_erased() {
        for open in ["a", "sent\rnext", "ab\x7f", "\x1b[A", "\x1b[A\x7f", "\x1b[200~one\r\x1b[201~", "\x1b\r"] {
            assert!(is_open(open), "{open:?}");
        }
        for closed in ["sent\r", "é\x7f", "ab\x15", "\x1b[A\x03", "\x1b[3;1R\x1b[I\x1b[?62c\x1b]11;rgb:0/0/0\x1b\\"] {
            assert!(!is_open(closed), "{closed:?}");
        }
    }
}
