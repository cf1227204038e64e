//! A tmux pane as something to type into.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result, bail};
use live_os::process;
use live_terminal::tmux::Tmux;
use live_terminal::typing::{Keyboard, PASTE_DELAY};
use live_terminal::{InputMode, Line, Screen};

const STATE: &str =
    "#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{cursor_flag} #{alternate_on} #{pane_in_mode} #{pane_tty}";
const PROMPT_MARKS: [char; 7] = ['>', '❯', '›', '$', '#', '%', ':'];

pub struct Pane {
    tmux: Tmux,
    id: String,
}

impl Pane {
    /// Resolves the target to one pane's id, so that typing stays there when another pane becomes active.
    pub fn find(tmux: Tmux, target: &str) -> Result<Self> {
        // `display-message` falls back to another pane if there is no such one.
        tmux.run(["capture-pane", "-p", "-t", target])?;
        Ok(Self { id: tmux.expand(target, "#{pane_id}")?, tmux })
    }
}

impl Keyboard for Pane {
    fn screen(&self) -> Result<Screen> {
        let id = &self.id;
        let shown = self.tmux.run(["display-message", "-p", "-t", id, STATE, ";", "capture-pane", "-pe", "-t", id])?;
        let (state, painted) = shown.split_once('\n').unwrap_or_default();
        let [cols, rows, x, y, cursor, alternate, in_mode, device] = state.split(' ').collect::<Vec<_>>()[..] else {
            bail!("tmux does not describe pane {id}");
        };
        let mut terminal = avt::Terminal::new(cols.parse()?, rows.parse()?).ok().context("the pane has no size")?;
        terminal.feed(painted.strip_suffix('\n').unwrap_or(painted).replace('\n', "\r\n").as_str());
        let mut hasher = DefaultHasher::new();
        shown.hash(&mut hasher);
        let mut screen = Screen {
            version: hasher.finish(),
            lines: terminal.screen().visible_rows().map(|row| Line { text: row.text(), spans: Vec::new() }).collect(),
            cursor: (x.parse()?, y.parse()?),
            cursor_visible: cursor == "1",
            full_screen: alternate == "1",
            reading: InputMode::of(Path::new(device)),
            ..Default::default()
        };
        // tmux does not report key presses, so a draft is read off the screen. A placeholder is told by its style.
        let after_cursor = terminal.screen().row(screen.cursor.1).and_then(|row| row.cells().get(screen.cursor.0..));
        let typed = |cell: &avt::Cell| cell.char().is_alphanumeric() && cell.pen().is_default();
        screen.draft = in_mode != "0"
            || !is_bare_prompt(screen.around_cursor().0)
            || after_cursor.into_iter().flatten().any(typed);
        Ok(screen)
    }

    fn type_if_unchanged(&self, seen: &Screen, keys: &str) -> Result<bool> {
        if self.screen()?.version != seen.version {
            return Ok(false);
        }
        self.tmux.paste(&self.id, keys.trim_end_matches('\r'))?;
        if keys.ends_with('\r') {
            std::thread::sleep(PASTE_DELAY);
            self.tmux.run(["send-keys", "-t", &self.id, "Enter"])?;
        }
        Ok(true)
    }

    fn runs_shell(&self, _: &Screen) -> bool {
        self.tmux.expand(&self.id, "#{pane_current_command}").is_ok_and(|name| process::is_shell(&name))
    }
}

/// Nothing, or a prompt with nothing after its mark.
fn is_bare_prompt(before_cursor: &str) -> bool {
    let text = before_cursor.trim_matches([' ', '│', '┃', '\u{a0}']);
    let mut words = text.split_whitespace().rev();
    let marked = |word: &str| word.ends_with(PROMPT_MARKS);
    words.next().is_none_or(marked) && !words.any(marked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_is_told_from_a_prompt() {
        assert!(["", ">>> ", "│ > ", "(venv) me@host:~/x$ "].into_iter().all(is_bare_prompt));
        assert!(!["half", "> half", "$ echo a > ", "> note: "].into_iter().any(is_bare_prompt));
    }
}
