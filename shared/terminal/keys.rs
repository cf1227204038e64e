//! What a terminal sends for keys, in the legacy, kitty and modifyOtherKeys encodings.

const ESC: u8 = 0x1b;
const SHIFT: u32 = 1;
const ALT: u32 = 2;
const CTRL: u32 = 4;
pub const PASTE_START: &str = "\x1b[200~";
pub const PASTE_END: &str = "\x1b[201~";

/// Brings back a popup that was closed unanswered.
pub const RECALL: Key = Key::Ctrl('y');
pub const RECALL_NAME: &str = "Ctrl-Y";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Alt(char),
    Enter,
    /// Enter with a modifier, which agents take as a line break.
    NewLine,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Esc,
    Up,
    Down,
    Left,
    Right,
    /// An arrow with Ctrl or Alt.
    WordLeft,
    WordRight,
    PageUp,
    PageDown,
    Home,
    End,
    Paste,
    WheelUp,
    WheelDown,
    Mouse,
    /// Not a key press: a focus change, a key's release or the reply to a query.
    Report,
    Other,
}

/// A key, and the exact text that the terminal sent for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Press {
    pub key: Key,
    pub raw: String,
}

impl Press {
    /// Adds the key to a text, as a text field would.
    pub fn edit(&self, text: &mut String) {
        match self.key {
            Key::Char(character) => text.push(character),
            Key::Enter | Key::NewLine => text.push('\n'),
            Key::Backspace => drop(text.pop()),
            Key::Ctrl('u') => text.clear(),
            Key::Paste => {
                let pasted = self.raw.trim_start_matches(PASTE_START).trim_end_matches(PASTE_END);
                text.push_str(&pasted.replace("\r\n", "\n").replace('\r', "\n").replace('\x1b', ""));
            }
            _ => {}
        }
    }
}

/// The length of the character or escape sequence that `bytes` starts with, or `None` if it is unfinished.
pub fn token_length(bytes: &[u8]) -> Option<usize> {
    // A sequence that is never finished, as after Alt-[, ends before the next key or character.
    let end =
        |last: Option<usize>| last.map(|at| at + 2 + usize::from(bytes[at + 2].is_ascii() && bytes[at + 2] != ESC));
    match bytes {
        [] | [ESC] => None,
        [ESC, ESC, ..] => Some(1),
        [ESC, b'[', rest @ ..] => end(rest.iter().position(|byte| !(0x20..0x40).contains(byte))),
        [ESC, b']' | b'P' | b'_', rest @ ..] => {
            end((0..rest.len()).find(|&at| rest[at] == 7 || rest[..=at].ends_with(b"\x1b\\")))
        }
        [ESC, b'O' | b'(' | b')' | b'#', rest @ ..] => end((!rest.is_empty()).then_some(0)),
        [ESC, rest @ ..] => token_length(rest).map(|length| length + 1),
        [first, ..] => Some((first.leading_ones() as usize).clamp(1, 4)).filter(|length| *length <= bytes.len()),
    }
}

/// Splits input into keys, and returns the number of bytes used. An unfinished key is left for the
/// next call, unless `flush` says that no more is coming: only a timeout can tell Esc from the start of an arrow key.
pub fn decode(input: &[u8], flush: bool) -> (Vec<Press>, usize) {
    let (mut presses, mut used) = (Vec::new(), 0);
    while used < input.len() {
        let rest = &input[used..];
        let length = if rest.starts_with(PASTE_START.as_bytes()) {
            rest.windows(PASTE_END.len()).position(|found| found == PASTE_END.as_bytes()).map(|at| at + PASTE_END.len())
        } else {
            token_length(rest)
        };
        let Some(length) = length.or(flush.then_some(rest.len())) else { break };
        let raw = String::from_utf8_lossy(&rest[..length]).into_owned();
        presses.push(Press { key: identify(&raw), raw });
        used += length;
    }
    (presses, used)
}

fn identify(raw: &str) -> Key {
    let mut characters = raw.chars();
    match (characters.next(), characters.next(), characters.as_str()) {
        _ if raw.starts_with(PASTE_START) => Key::Paste,
        // The paste's start already went to the agent, which needs its end too.
        _ if raw == PASTE_END => Key::Report,
        (Some(only), None, _) => plain(only),
        (_, Some('\r'), _) => Key::NewLine,
        (Some('\x1b'), Some(character), "") => Key::Alt(character),
        (_, _, "") => Key::Other,
        (_, Some('[' | 'O'), body) => sequence(body),
        (_, Some(']' | 'P' | '_'), _) => Key::Report,
        _ => Key::Other,
    }
}

fn plain(character: char) -> Key {
    match character {
        '\r' => Key::Enter,
        '\n' => Key::NewLine,
        '\t' => Key::Tab,
        '\x7f' | '\x08' => Key::Backspace,
        '\x1b' => Key::Esc,
        '\x01'..='\x1a' => Key::Ctrl((character as u8 + b'a' - 1).into()),
        '\x1c'..='\x1f' => Key::Ctrl((character as u8 + b'@').into()),
        _ if character.is_control() => Key::Other,
        _ => Key::Char(character),
    }
}

fn sequence(body: &str) -> Key {
    let Some((at, last)) = body.char_indices().last() else { return Key::Other };
    let number = |field: usize, part: usize| -> Option<u32> {
        body[..at].trim_start_matches('<').split(';').nth(field)?.split(':').nth(part)?.parse().ok()
    };
    const RELEASE: u32 = 3;
    let has_modifier = held(number(1, 0)) & (ALT | CTRL) != 0;
    match (last, number(0, 0)) {
        _ if body.starts_with(['?', '>']) || number(1, 1) == Some(RELEASE) => Key::Report,
        ('M', Some(64)) => Key::WheelUp,
        ('M', Some(65)) => Key::WheelDown,
        ('M' | 'm', _) if body.starts_with('<') => Key::Mouse,
        ('I' | 'O' | 'n' | 't' | 'y', _) | ('R', Some(_)) => Key::Report,
        ('A', _) => Key::Up,
        ('B', _) => Key::Down,
        ('D', _) if has_modifier => Key::WordLeft,
        ('C', _) if has_modifier => Key::WordRight,
        ('D', _) => Key::Left,
        ('C', _) => Key::Right,
        ('Z', _) => Key::BackTab,
        ('~', Some(3)) => Key::Delete,
        ('H', _) | ('~', Some(1 | 7)) => Key::Home,
        ('F', _) | ('~', Some(4 | 8)) => Key::End,
        ('~', Some(5)) => Key::PageUp,
        ('~', Some(6)) => Key::PageDown,
        ('~', Some(27)) => modified(number(2, 0), number(1, 0)),
        ('u', code) => modified(code, number(1, 0)),
        _ => Key::Other,
    }
}

/// The modifiers that are held, without Caps Lock and Num Lock.
fn held(modifiers: Option<u32>) -> u32 {
    modifiers.unwrap_or(1).saturating_sub(1) & 63
}

fn modified(code: Option<u32>, modifiers: Option<u32>) -> Key {
    match (code.and_then(char::from_u32), held(modifiers)) {
        (Some(character), 0) => plain(character),
        (Some('\r'), _) => Key::NewLine,
        (Some('\t'), SHIFT) => Key::BackTab,
        (Some(character), CTRL) => Key::Ctrl(character),
        (Some(character), ALT) => Key::Alt(character),
        _ => Key::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(input: &str) -> Vec<Key> {
        decode(input.as_bytes(), true).0.into_iter().map(|press| press.key).collect()
    }

    #[test]
    fn every_encoding_of_a_key_is_that_key() {
        assert_eq!(keys("\x19\x1b[121;5u\x1b[121;133u\x1b[27;5;121~"), [RECALL; 4]);
        assert_eq!(keys("\x1b[27u\x1b\x1b"), [Key::Esc; 3]);
        assert_eq!(keys("\x1b[13;2u\x1b\r\n"), [Key::NewLine; 3]);
        assert_eq!(keys("\x1b[A\x1bOA\x1b[1;1:1A"), [Key::Up; 3]);
        assert_eq!(keys("\x1b[I\x1b[121;1:3u\x1b[3;7R\x1b[?1;2c\x1b]11;rgb:0/0/0\x1b\\"), [Key::Report; 5]);
        assert_eq!(keys("\x1by\x1b[200~y\r\x1b[201~\x1b[<65;3;4M"), [Key::Alt('y'), Key::Paste, Key::WheelDown]);
        assert_eq!(keys("\x1b[Z\x1b[9;2u\x1b[27;2;9~"), [Key::BackTab; 3]);
        assert_eq!(keys("\x1b[D\x1bOD\x1b[1;129D\x1b[1;5D"), [Key::Left, Key::Left, Key::Left, Key::WordLeft]);
    }

    #[test]
    fn garbled_input_is_passed_on_whole() {
        let pieces =
            ["\x1b", "\x1b[", "\x1bO", "\x1b(", "\x1b]", "\x07", "1;", "u", "é", "界", "\r", PASTE_START, PASTE_END];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let input: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
            let (presses, used) = decode(input.as_bytes(), true);
            assert_eq!((presses.into_iter().map(|press| press.raw).collect(), used), (input.clone(), input.len()));
        }
    }

    #[test]
    fn input_cut_anywhere_gives_the_same_keys() {
        let input = "aé界\x1b[B\x1b[200~one\rtwo\x1b[201~\x1b[13;2uz".as_bytes();
        for cut in 0..input.len() {
            let (mut presses, used) = decode(&input[..cut], false);
            presses.extend(decode(&input[used..], false).0);
            assert_eq!(presses, decode(input, false).0, "cut at {cut}");
        }
    }
}
