//! Turning text into safe keystrokes, and pasting them at a prompt.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::keyboard::Keyboard;
use crate::Screen;
use crate::keys::{PASTE_END, PASTE_START};
use live_model::clock::{self, Millis};

/// Somebody who pressed a key this recently may be about to press the next.
const KEYBOARD_IDLE_TIME: Millis = 1000;
/// The wait between a paste and Enter. Agents treat an earlier Enter as a line break.
pub const PASTE_DELAY: Duration = Duration::from_millis(400);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const DRAW_TIMEOUT: Duration = Duration::from_secs(15);

/// `text` with nothing that a terminal program takes as a key. Line breaks stay, as `\n`.
fn without_controls(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    ");
    text.chars().filter(|character| *character == '\n' || !character.is_control()).collect()
}

/// The keys that enter `text` as one line, without Enter.
pub fn one_line(text: &str) -> String {
    without_controls(text).trim().replace('\n', " ")
}

/// The keys that enter `text`, without Enter: a bracketed paste if the program takes one, else one line.
pub(super) fn keys(screen: &Screen, text: &str) -> String {
    if screen.bracketed_paste {
        // Without the space, Enter would complete a command, or continue a line that ends in `\`.
        format!("{PASTE_START}{} {PASTE_END}", without_controls(text).trim().replace('\n', "\r"))
    } else {
        one_line(text)
    }
}

/// Whether the person at the keyboard has paused.
pub fn keyboard_is_idle(screen: &Screen) -> bool {
    clock::now() - screen.last_key_at >= KEYBOARD_IDLE_TIME
}

/// `text` with every `@` escaped. Agents read a file named after `@` without running any hook.
pub fn escape_mentions(text: &str) -> String {
    text.replace('@', "\\@")
}

/// Pastes `text` into the idle, empty prompt that `seen` shows, if the keyboard is idle and nothing has
/// changed, and presses Enter once `shows_text` is true of the screen. Returns whether it pasted.
pub fn enter(keyboard: &dyn Keyboard, seen: &Screen, text: &str, shows_text: impl Fn(&Screen) -> bool) -> Result<bool> {
    let pasted = keyboard_is_idle(seen) && keyboard.type_if_unchanged(seen, &keys(seen, text))?;
    if pasted {
        send_paste(keyboard, seen, shows_text)?;
    }
    Ok(pasted)
}

/// Presses Enter after a paste, and returns whether it did. It does not if the user starts typing meanwhile.
pub(super) fn send_paste(keyboard: &dyn Keyboard, seen: &Screen, shows_text: impl Fn(&Screen) -> bool) -> Result<bool> {
    let (started, mut drawn_at) = (Instant::now(), None);
    while started.elapsed() < DRAW_TIMEOUT {
        std::thread::sleep(POLL_INTERVAL);
        let screen = keyboard.screen()?;
        if screen.last_key_at != seen.last_key_at {
            break;
        }
        // A screen that is half redrawn can seem to show the text.
        drawn_at = shows_text(&screen).then(|| drawn_at.unwrap_or_else(Instant::now));
        let has_settled = drawn_at.is_some_and(|at| at.elapsed() >= PASTE_DELAY);
        if has_settled && keyboard.type_if_unchanged(&screen, "\r")? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_holds_no_keys_and_cannot_end_its_paste() {
        let text = "a\x1b[201~\x03\u{9b}\r\n/bye\x7f";
        assert_eq!(keys(&Screen::default(), text), "a[201~ /bye");
        assert_eq!(
            keys(&Screen { bracketed_paste: true, ..Default::default() }, text),
            "\x1b[200~a[201~\r/bye \x1b[201~"
        );
        assert_eq!(escape_mentions("@a c@d"), r"\@a c\@d");
    }
}
