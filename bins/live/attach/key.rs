//! The key that detaches.

use std::fmt::{self, Display};

use anyhow::{Result, bail};
use live_os::config::Config;
use live_terminal::keys::{self, Key, PASTE_END, PASTE_START};

/// The agents use every other control key between them, Ctrl-] included.
const DEFAULT: char = '\\';
/// A terminal sends these as Backspace, Tab and Enter, or the popup has them.
const TAKEN: &str = "hijmy";

#[derive(Clone, Copy)]
pub struct DetachKey(char);

impl DetachKey {
    /// `None` if the settings turn it off.
    pub fn of(config: &Config) -> Result<Option<Self>> {
        let Some(name) = &config.detach_key else { return Ok(Some(Self(DEFAULT))) };
        let lower = name.trim().to_lowercase();
        let rest = ["ctrl-", "ctrl+", "c-", "^"].into_iter().find_map(|prefix| lower.strip_prefix(prefix));
        match rest.and_then(|rest| rest.parse().ok()) {
            _ if lower == "none" => Ok(None),
            Some(key @ ('a'..='z' | '\\' | ']' | '^' | '_')) if !TAKEN.contains(key) => Ok(Some(Self(key))),
            _ => bail!(
                "detach_key in config.json cannot be {name:?}; give \"none\", or \"ctrl-\" and one of \\ ] ^ _ \
                 or a letter other than h, i, j, m and y"
            ),
        }
    }
}

impl Display for DetachKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Ctrl-{}", self.0.to_ascii_uppercase())
    }
}

/// Looks for the key in what is typed, in each of its encodings. Inside a paste it is only text.
pub struct Watch {
    key: Key,
    /// The last bytes, since the marks around a paste can be cut by a read.
    recent: [u8; PASTE_START.len()],
    pasting: bool,
}

impl Watch {
    pub fn new(DetachKey(key): DetachKey) -> Self {
        Self { key: Key::Ctrl(key), recent: Default::default(), pasting: false }
    }

    /// Where the key starts.
    pub fn find(&mut self, typed: &[u8]) -> Option<usize> {
        /// No encoding of a key is longer.
        const MAX_KEY_BYTES: usize = 24;
        (0..typed.len()).find(|&at| {
            self.recent.rotate_left(1);
            self.recent[PASTE_START.len() - 1] = typed[at];
            self.pasting = self.recent == PASTE_START.as_bytes() || self.pasting && self.recent != PASTE_END.as_bytes();
            let rest = &typed[at..typed.len().min(at + MAX_KEY_BYTES)];
            let is_key = |length| keys::decode(&rest[..length], true).0.iter().any(|press| press.key == self.key);
            !self.pasting && typed[at] < b' ' && keys::token_length(rest).is_some_and(is_key)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Result<Option<String>> {
        let config = Config { detach_key: Some(name.into()), ..Config::default() };
        Ok(DetachKey::of(&config)?.map(|key| key.to_string()))
    }

    #[test]
    fn a_key_is_named_as_people_write_it() {
        assert_eq!(["Ctrl+Q", " ^q", "C-q"].map(|name| named(name).unwrap().unwrap()), ["Ctrl-Q"; 3]);
        assert_eq!(named("None").unwrap(), None);
        assert!(["", "q", "ctrl-", "ctrl-m", "ctrl-qq", "ctrl-é", "f12"].into_iter().all(|name| named(name).is_err()));
    }

    #[test]
    fn the_key_is_found_in_every_encoding_but_never_in_a_paste() {
        let mut watch = Watch::new(DetachKey(DEFAULT));
        for key in ["\x1c", "\x1b[92;5u", "\x1b[92;133:1u", "\x1b[27;5;92~"] {
            assert_eq!(watch.find(format!("é\x1b[A{key}x").as_bytes()), Some(5), "{key:?}");
        }
        for other in ["\\", "\x1b[92;5:3u", "\x1b[200", "~a\x1c", "\x1c\x1b[2", "01~"] {
            assert_eq!(watch.find(other.as_bytes()), None, "{other:?}");
        }
        assert_eq!(watch.find(b"\x1c"), Some(0));
    }
}
