//! Typing into an unknown program, judging by its screen alone.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use regex_lite::Regex;

use super::keyboard::Keyboard;
use super::paste;
use crate::{InputMode, Screen};

/// A program whose screen has not changed for this long is assumed to be waiting for input.
const SETTLE_TIME: Duration = Duration::from_millis(400);
/// The kernel truncates a longer line, unless the program edits lines itself.
const MAX_LINE_BYTES: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };
const MENU_LINES: usize = 8;

static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let choices = r"[\[(]y(es)?\)?(es)? ?[/|,] ?\(?no?\b|press (enter|return|any key)|--more--|\(end\)";
    let secrets = r"\b(password|passphrase|passcode|pin|token|secret|key|code|enter a value)\b.*:\s*$";
    Regex::new(&format!("(?i){choices}|{secrets}")).expect("the pattern is valid")
});
static MENU: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^[│ ]*[❯›●>] +(\d+\.|yes\b|no\b|allow\b)|enter to (confirm|select)|arrow keys|esc to cancel";
    Regex::new(pattern).expect("the pattern is valid")
});

pub enum Prompt {
    Empty(Screen),
    /// Empty, but a shell would run whatever is typed.
    Shell(Screen),
    Busy(Obstacle),
    /// The command's input is not a terminal.
    Missing,
}

/// Why text cannot be typed now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The screen has just changed, or somebody has just pressed a key.
    InUse,
    Password,
    Dialog,
    Draft,
    /// The program is at work, or shows an editor or a pager.
    NoPrompt,
}

#[derive(Default)]
pub struct Typist {
    /// The screen's last version, and when it was first seen.
    still: Option<(u64, Instant)>,
}

impl Typist {
    /// The state of the program's prompt. It is `Empty` only once the screen has settled, so poll this.
    pub fn prompt(&mut self, keyboard: &dyn Keyboard) -> Result<Prompt> {
        let screen = keyboard.screen()?;
        let since =
            self.still.filter(|(version, _)| *version == screen.version).map_or_else(Instant::now, |(_, at)| at);
        self.still = Some((screen.version, since));
        let shell_like =
            screen.reading == InputMode::Keys || screen.around_cursor().0.trim_end().ends_with(['$', '#', '%']);
        Ok(match screen.reading {
            InputMode::Never => Prompt::Missing,
            _ if since.elapsed() < SETTLE_TIME => Prompt::Busy(Obstacle::InUse),
            _ if let Some(obstacle) = obstacle(&screen) => Prompt::Busy(obstacle),
            _ if shell_like && keyboard.runs_shell(&screen) => Prompt::Shell(screen),
            _ => Prompt::Empty(screen),
        })
    }

    /// Types `text` and Enter, if the terminal is still as `seen`. Returns whether it did.
    pub fn send(&mut self, keyboard: &dyn Keyboard, seen: &Screen, text: &str) -> Result<bool> {
        let keys = paste::keys(seen, text);
        let fits = seen.reading == InputMode::Keys || keys.len() <= MAX_LINE_BYTES;
        ensure!(fits, "the command reads lines of at most {MAX_LINE_BYTES} bytes");
        self.still = None;
        if !seen.bracketed_paste {
            return keyboard.type_if_unchanged(seen, &format!("{keys}\r"));
        }
        if !keyboard.type_if_unchanged(seen, &keys)? {
            return Ok(false);
        }
        let sent = paste::send_paste(keyboard, seen, |_| true)?;
        ensure!(sent, "it was typed but not sent: somebody took the keyboard, or the screen kept changing");
        Ok(true)
    }
}

fn obstacle(screen: &Screen) -> Option<Obstacle> {
    let prompt = screen.around_cursor().0.trim();
    let asked = if prompt.is_empty() { screen.lines_upwards().next().unwrap_or_default() } else { prompt };
    let menu = !screen.cursor_visible && screen.lines_upwards().take(MENU_LINES).any(|line| MENU.is_match(line));
    let dialog = menu || QUESTION.is_match(asked) || prompt.ends_with('?');
    let waits = match screen.reading {
        InputMode::Secret | InputMode::Never => false,
        // An unfinished line is either a progress message or the prompt of a program that polls its input.
        InputMode::NotNow => prompt.ends_with(['>', '❯', '›']),
        // In an editor or a pager, letters are commands.
        _ if screen.full_screen => {
            prompt.ends_with(['>', '❯', '›', '│', '┃']) && !prompt.contains(char::is_alphanumeric)
        }
        InputMode::Keys => prompt != ":",
        InputMode::Line => true,
    };
    let checks = [
        (screen.reading == InputMode::Secret, Obstacle::Password),
        (dialog, Obstacle::Dialog),
        (screen.draft, Obstacle::Draft),
        (!waits, Obstacle::NoPrompt),
        (!paste::keyboard_is_idle(screen), Obstacle::InUse),
    ];
    checks.into_iter().find_map(|(found, obstacle)| found.then_some(obstacle))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Line;

    fn screen(text: &str) -> Screen {
        let lines: Vec<_> = text.split('\n').map(|text| Line { text: text.into(), spans: Vec::new() }).collect();
        let cursor = (lines[lines.len() - 1].text.chars().count(), lines.len() - 1);
        Screen { lines, cursor, cursor_visible: true, ..Default::default() }
    }

    fn takes_text(screen: &Screen) -> bool {
        obstacle(screen).is_none()
    }

    #[test]
    fn dialogs_are_told_from_prompts() {
        for prompt in ["> ", "You: ", "Shall I go on?\n", "Done (y/n) was asked\nchat> ", ""] {
            assert!(takes_text(&screen(prompt)), "{prompt:?}");
        }
        for dialog in [
            "Deploy? ",
            "Remove all [y/N] ",
            "Create file? (Y)es/(N)o [Yes]: ",
            "Continue (yes/no)\n",
            "[sudo] password for root: ",
            "  Enter a value: ",
            "Press ENTER to go on",
            "text\n:",
        ] {
            assert!(!takes_text(&screen(dialog)), "{dialog:?}");
        }
        assert!(!takes_text(&Screen { cursor_visible: false, ..screen("Run it\n❯ 1. Yes\n  2. No\n") }));
        assert!(!takes_text(&Screen { full_screen: true, ..screen("~\n") }));
        assert!(!takes_text(&Screen { reading: InputMode::NotNow, ..screen("Building... ") }));
    }
}
