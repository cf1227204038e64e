//! The modes of a terminal that the emulator does not track: mouse, keyboard protocols, cursor shape and title.

use std::fmt::Write;

/// Setting one of these replaces the others, and resetting one turns the mouse off.
const MOUSE: [u32; 4] = [9, 1000, 1002, 1003];
/// Cursor blink, focus reports, mouse encodings, synchronized output, grapheme clusters, and theme and size reports.
const SWITCHES: [u32; 10] = [12, 1004, 1005, 1006, 1015, 1016, 2026, 2027, 2031, 2048];
const ALTERNATE_SCREEN: [u32; 3] = [47, 1047, 1049];
/// Terminals forget the oldest entries of a stack that is deeper than about this.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Modes {
    /// The private modes that are on, in the order in which they were set.
    private: Vec<u32>,
    alternate: bool,
    /// The kitty keyboard protocol's stack of flags, for the main screen and for the alternate one.
    keyboard: [Vec<u32>; 2],
    modify_other_keys: u32,
    application_keypad: bool,
    cursor_shape: u32,
    cursor_colour: Option<String>,
    title: Option<String>,
    saved_titles: Vec<Option<String>>,
}

impl Modes {
    /// Follows one sequence, as [`Sequences`](super::sequences::Sequences) gives it.
    pub fn follow(&mut self, sequence: &[u8]) {
        let first = |digits| numbers(digits).next().unwrap_or(0);
        let text = |bytes| Some(String::from_utf8_lossy(bytes).replace(char::is_control, ""));
        let flags = &mut self.keyboard[usize::from(self.alternate)];
        match sequence {
            [b'[', b'?', modes @ .., last @ (b'h' | b'l')] => {
                numbers(modes).for_each(|mode| self.set_private(mode, *last == b'h'));
            }
            [b'[', b'>', new @ .., b'u'] => push(flags, first(new)),
            [b'[', b'<', count @ .., b'u'] => flags.truncate(flags.len().saturating_sub(first(count).max(1) as usize)),
            [b'[', b'=', change @ .., b'u'] => {
                let old = flags.pop().unwrap_or(0);
                flags.push(match numbers(change).nth(1) {
                    Some(2) => old | first(change),
                    Some(3) => old & !first(change),
                    _ => first(change),
                });
            }
            [b'[', b'>', setting @ .., b'm'] if setting.is_empty() || first(setting) == 4 => {
                self.modify_other_keys = numbers(setting).nth(1).unwrap_or(0);
            }
            [b'[', shape @ .., b' ', b'q'] => self.cursor_shape = first(shape),
            b"[22t" | b"[22;0t" | b"[22;2t" | b"[22;0;0t" => push(&mut self.saved_titles, self.title.clone()),
            b"[23t" | b"[23;0t" | b"[23;2t" | b"[23;0;0t" => self.title = self.saved_titles.pop().flatten(),
            [b']', b'0' | b'2', b';', title @ ..] => self.title = text(title),
            b"]12;?" => {}
            [b']', b'1', b'2', b';', colour @ ..] => self.cursor_colour = text(colour),
            b"]112" | b"]112;" => self.cursor_colour = None,
            b"=" | b">" => self.application_keypad = sequence == b"=",
            b"c" => *self = Self::default(),
            _ => {}
        }
    }

    fn set_private(&mut self, mode: u32, on: bool) {
        let is_mouse = MOUSE.contains(&mode);
        if ALTERNATE_SCREEN.contains(&mode) {
            self.alternate = on;
        } else if is_mouse || SWITCHES.contains(&mode) {
            self.private.retain(|set| *set != mode && !(is_mouse && MOUSE.contains(set)));
            self.private.extend(on.then_some(mode));
        }
    }

    /// The kitty keyboard flags in force on the main screen.
    pub fn keyboard_flags(&self) -> Option<u32> {
        self.keyboard[0].last().copied().filter(|flags| *flags != 0)
    }

    /// The sequences that push one screen's keyboard flags.
    pub fn push_keyboard(&self, alternate: bool) -> String {
        self.keyboard[usize::from(alternate)].iter().map(|flags| format!("\x1b[>{flags}u")).collect()
    }

    pub fn pop_keyboard(&self, alternate: bool) -> String {
        "\x1b[<u".repeat(self.keyboard[usize::from(alternate)].len())
    }

    /// The sequences that set the modes which both screens share.
    pub fn set(&self) -> String {
        self.changes().into_iter().map(|(set, _)| set).collect()
    }

    pub fn reset(&self) -> String {
        let mut reset: String = self.changes().into_iter().map(|(_, reset)| reset).collect();
        // Some terminals keep the mouse modes apart, so one that was replaced may still be on.
        if self.private.iter().any(|mode| MOUSE.contains(mode)) {
            MOUSE.iter().for_each(|mode| _ = write!(reset, "\x1b[?{mode}l"));
        }
        reset
    }

    /// For each mode that differs from the default, how to set it and how to reset it.
    fn changes(&self) -> Vec<(String, String)> {
        let nonzero = |number: u32| Some(number).filter(|number| *number != 0);
        let others = [
            nonzero(self.modify_other_keys).map(|level| (format!("\x1b[>4;{level}m"), "\x1b[>4m")),
            self.application_keypad.then(|| ("\x1b=".into(), "\x1b>")),
            nonzero(self.cursor_shape).map(|shape| (format!("\x1b[{shape} q"), "\x1b[0 q")),
            self.cursor_colour.as_ref().map(|colour| (format!("\x1b]12;{colour}\x07"), "\x1b]112\x07")),
            self.title.as_ref().map(|title| (format!("\x1b]0;{title}\x07"), "\x1b]0;\x07")),
        ];
        let private = self.private.iter().map(|mode| (format!("\x1b[?{mode}h"), format!("\x1b[?{mode}l")));
        private.chain(others.into_iter().flatten().map(|(set, reset)| (set, reset.into()))).collect()
    }
}

fn numbers(parameters: &[u8]) -> impl Iterator<Item = u32> {
    let number = |digits| str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).unwrap_or(0);
    parameters.split(|byte| *byte == b';').map(number)
}

fn push<T>(stack: &mut Vec<T>, entry: T) {
    stack.drain(..stack.len().saturating_sub(MAX_DEPTH - 1));
    stack.push(entry);
}
