//! The escape sequences with which a terminal calls its user.

use live_model::text;
use live_os::env;
use serde::{Deserialize, Serialize};

const MAX_CHARS: usize = 200;

/// The kind of desktop notification that a terminal knows. Only one is sent, since some terminals know several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AlertStyle {
    BellOnly,
    Osc9,
    Osc99,
    Osc777,
}

impl AlertStyle {
    /// The style of the terminal that this process was started in.
    pub fn from_env() -> Self {
        let names = ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].into_iter().filter_map(env::text).collect::<Vec<_>>();
        Self::of(&names.join(" ").to_lowercase())
    }

    fn of(names: &str) -> Self {
        let is = |wanted: &[&str]| wanted.iter().any(|name| names.contains(name));
        match () {
            // A multiplexer passes on the bell, and drops the rest.
            () if is(&["tmux", "screen"]) => Self::BellOnly,
            () if is(&["kitty"]) => Self::Osc99,
            () if is(&["foot", "rxvt"]) => Self::Osc777,
            // Over SSH most terminals have no name. Those that lack this sequence ignore it.
            () => Self::Osc9,
        }
    }

    /// With no title, only the bell.
    pub fn sequence(self, title: &str, body: &str) -> String {
        let clean = |words: &str| text::one_line(words, MAX_CHARS).replace(char::is_control, "").replace(';', ",");
        let (title, body) = (clean(title), clean(body));
        match self {
            _ if title.is_empty() => "\x07".into(),
            Self::BellOnly => "\x07".into(),
            Self::Osc9 => format!("\x1b]9;{title}: {body}\x1b\\\x07"),
            Self::Osc99 => format!("\x1b]99;i=live:d=0;{title}\x1b\\\x1b]99;i=live:p=body;{body}\x1b\\\x07"),
            Self::Osc777 => format!("\x1b]777;notify;{title};{body}\x1b\\\x07"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alert_suits_its_terminal_and_its_text_stays_text() {
        assert_eq!(AlertStyle::of("tmux-256color iterm2").sequence("a", "b"), "\x07");
        assert_eq!(AlertStyle::of("foot").sequence("a;b", "c"), "\x1b]777;notify;a,b;c\x1b\\\x07");
        let sent = AlertStyle::of("xterm-256color").sequence("4;1", "x\x07\x1b[2J\u{9c}y");
        assert_eq!(sent.matches(char::is_control).count(), 3, "{sent:?}");
        assert!(sent.starts_with("\x1b]9;4,1: x"), "{sent:?}");
    }
}
