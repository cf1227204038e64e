//! Reading Gemini's screen, and typing into it.

use std::cell::Cell;

use anyhow::Result;

use live_terminal::typing;
use live_terminal::{Screen, Terminal};

const PLACEHOLDERS: [&str; 2] = ["Type your message or", "Press 'Esc' for NORMAL mode."];
/// While this shows there is no prompt, and keys are dropped.
const RESUMING: &str = "Resuming session...";
/// The prompt, its borders and the footer fit in this many lines.
const PROMPT_LINES: usize = 6;

/// The text of the dialog that takes the keys, without borders and spaces. It stands in place of the prompt.
pub fn dialog(screen: &Screen) -> Option<String> {
    let mut lines = screen.lines_upwards();
    lines.next().filter(|last| last.starts_with('╰'))?;
    let mut inside: Vec<&str> = lines.take_while(|line| line.starts_with('│')).collect();
    inside.reverse();
    Some(squeeze(&inside.concat()))
}

pub fn squeeze(text: &str) -> String {
    text.replace(|character: char| character.is_whitespace() || character == '│', "")
}

fn is_empty(screen: &Screen) -> bool {
    let is_placeholder = |line: &str| {
        let typed = line.trim_start_matches(['│', '>', '*', ' ']);
        PLACEHOLDERS.iter().any(|placeholder| typed.starts_with(placeholder))
    };
    dialog(screen).is_none() && screen.lines_upwards().take(PROMPT_LINES).any(is_placeholder)
}

pub fn is_idle_and_empty(screen: &Screen) -> bool {
    is_empty(screen) && !is_near_prompt(screen, "(esc to cancel") && !is_near_prompt(screen, RESUMING)
}

fn is_near_prompt(screen: &Screen, text: &str) -> bool {
    screen.lines_upwards().take(2 * PROMPT_LINES).any(|line| line.contains(text))
}

pub fn is_cooling_down(screen: &Screen) -> bool {
    is_near_prompt(screen, "Rate limit reached. Cooling down")
}

/// Whether Gemini is in plan mode, if the screen says.
pub fn is_in_plan_mode(screen: &Screen) -> Option<bool> {
    mode(screen).map(|mode| mode == "plan")
}

/// The approval mode in the row above the prompt, if that row is drawn.
pub fn mode(screen: &Screen) -> Option<&'static str> {
    screen.lines_upwards().take(2 * PROMPT_LINES).find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..]
    {
        ["plan", _, "to", "manual", ..] => Some("plan"),
        [_, "to", "accept", "edits", ..] => Some("default"),
        ["auto-accept", "edits", _, "to", ..] => Some("auto_edit"),
        ["YOLO", ..] => Some("yolo"),
        _ => None,
    })
}

/// Whether Esc has ended the newest turn on the screen.
pub fn was_cancelled(screen: &Screen) -> bool {
    let mut newest_turn = screen.lines_upwards().skip(PROMPT_LINES).take_while(|line| !line.starts_with(['>', '✦']));
    newest_turn.any(|line| line.strip_prefix('ℹ').is_some_and(|note| note.trim() == "Request cancelled."))
}

/// Enters `text` in the prompt, or in the dialog's field, that `seen` shows. Returns whether it did.
pub fn enter(terminal: &Terminal, seen: &Screen, text: &str) -> Result<bool> {
    let (before, met_resume, was_shown) = (dialog(seen), Cell::new(false), Cell::new(false));
    let shows_text = |screen: &Screen| match (&before, dialog(screen)) {
        (Some(before), Some(now)) => *before != now,
        (None, None) if is_near_prompt(screen, RESUMING) => {
            met_resume.set(true);
            false
        }
        (None, None) => !is_empty(screen),
        _ => false,
    };
    let pasted = typing::enter(terminal, seen, text, |screen| {
        was_shown.set(shows_text(screen));
        was_shown.get()
    })?;
    Ok(pasted && (was_shown.get() || !met_resume.get()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_turns_own_notice_is_an_esc() {
        let cancelled = |history: &str| {
            let drawn =
                format!("{history}\n⠦ Executing Hook\n──\nShift+Tab\n▀▀\n> Type your message or\n▄▄\nworkspace\n/srv");
            let lines = drawn.lines().map(|text| live_terminal::Line { text: text.into(), ..Default::default() });
            was_cancelled(&Screen { lines: lines.collect(), ..Screen::default() })
        };
        assert!(cancelled("> go\nℹ Request cancelled.\n╭─\n│ - Shell touch x\n╰─"));
        assert!(!cancelled("> go\nℹ Request cancelled.\n> again"));
        assert!(!cancelled("> go\n│ ℹ Request cancelled."));
    }
}
