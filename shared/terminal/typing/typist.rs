//! Typing into a program of which nothing is known but its screen.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use regex_lite::Regex;

use crate::{Reading, Screen, Terminal};
use live_os::process;

/// A program whose screen has stood still for this long is taken to wait.
const STILL: Duration = Duration::from_millis(400);
/// The kernel cuts a longer line, unless the program edits lines itself.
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

/// A terminal that can be looked at and typed into.
pub trait Keyboard {
    fn screen(&self) -> Result<Screen>;

    /// Types only if the terminal is still as `seen`, and says whether it did.
    fn type_if_unchanged(&self, seen: &Screen, keys: &str) -> Result<bool>;

    fn runs_shell(&self, screen: &Screen) -> bool {
        process::describe(screen.foreground).is_some_and(|found| found.is_shell())
    }
}

impl Keyboard for Terminal {
    fn screen(&self) -> Result<Screen> {
        Terminal::screen(self)
    }

    fn type_if_unchanged(&self, seen: &Screen, keys: &str) -> Result<bool> {
        Terminal::type_if_unchanged(self, seen, keys)
    }
}

pub enum Prompt {
    Empty(Screen),
    /// Empty, but a shell would run whatever is typed.
    Shell(Screen),
    /// The program is at work, or somebody has a draft or a dialog open.
    Busy,
    /// The command's input is not a terminal.
    Missing,
}

#[derive(Default)]
pub struct Typist {
    /// The screen's version, and since when.
    still: Option<(u64, Instant)>,
}

impl Typist {
    /// A prompt is empty only at a second look, so call this a few times a second.
    pub fn look(&mut self, keyboard: &dyn Keyboard) -> Result<Prompt> {
        let screen = keyboard.screen()?;
        let since =
            self.still.filter(|(version, _)| *version == screen.version).map_or_else(Instant::now, |(_, at)| at);
        self.still = Some((screen.version, since));
        let shell_like =
            screen.reading == Reading::Keys || screen.around_cursor().0.trim_end().ends_with(['$', '#', '%']);
        Ok(match screen.reading {
            Reading::Never => Prompt::Missing,
            _ if since.elapsed() < STILL || !takes_text(&screen) => Prompt::Busy,
            _ if shell_like && keyboard.runs_shell(&screen) => Prompt::Shell(screen),
            _ => Prompt::Empty(screen),
        })
    }

    /// Types `text` and Enter, if the terminal is still as `seen`. Says whether it did.
    pub fn send(&mut self, keyboard: &dyn Keyboard, seen: &Screen, text: &str) -> Result<bool> {
        let keys = super::keys(seen, text);
        let fits = seen.reading == Reading::Keys || keys.len() <= MAX_LINE_BYTES;
        ensure!(fits, "the command reads lines of at most {MAX_LINE_BYTES} bytes");
        self.still = None;
        if !seen.bracketed_paste {
            return keyboard.type_if_unchanged(seen, &format!("{keys}\r"));
        }
        if !keyboard.type_if_unchanged(seen, &keys)? {
            return Ok(false);
        }
        let sent = super::send_paste(keyboard, seen, |_| true)?;
        ensure!(sent, "it was typed but not sent: somebody took the keyboard, or the screen kept changing");
        Ok(true)
    }
}

fn takes_text(screen: &Screen) -> bool {
    let prompt = screen.around_cursor().0.trim();
    let asked = if prompt.is_empty() { screen.lines_upwards().next().unwrap_or_default() } else { prompt };
    let menu = !screen.cursor_visible && screen.lines_upwards().take(MENU_LINES).any(|line| MENU.is_match(line));
    let dialog = menu || QUESTION.is_match(asked) || prompt.ends_with('?');
    let waits = match screen.reading {
        Reading::Secret | Reading::Never => false,
        // Half a line may be a prompt whose program polls, or news of slow work.
        Reading::NotNow => prompt.ends_with(['>', '❯', '›']),
        // In an editor or a pager, letters are commands.
        _ if screen.full_screen => {
            prompt.ends_with(['>', '❯', '›', '│', '┃']) && !prompt.contains(char::is_alphanumeric)
        }
        Reading::Keys => prompt != ":",
        Reading::Line => true,
    };
    waits && !dialog && !screen.draft && super::keyboard_rests(screen)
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
        assert!(!takes_text(&Screen { reading: Reading::NotNow, ..screen("Building... ") }));
    }
}
