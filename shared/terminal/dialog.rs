//! Recognising a dialog by the screen alone, and what it is about.

use live_model::need::Need;

use crate::{InputMode, Screen};

/// A dialog is among this many of the lowest lines that are not blank.
const DIALOG_LINES: usize = 16;
const HINTS: [&str; 3] = ["enter to confirm", "enter to select", "enter to continue"];
const YES_OR_NO: [&str; 4] = ["y/n", "yes/no", "(y)es/(n)o", "press enter"];

/// For a screen that is known to show a dialog.
pub fn purpose(screen: &Screen) -> Need {
    let text = screen.lines_upwards().take(DIALOG_LINES).collect::<Vec<_>>().join("\n");
    // A question about a tool call quotes the call, which may say anything.
    let is_approval = ["1. Yes", "1. Allow"].iter().any(|choice| text.contains(choice));
    match Need::of_failure(&text) {
        need @ (Need::SignIn | Need::RateLimit) if !is_approval => need,
        _ => Need::Dialog,
    }
}

/// A list to choose from, in a program that shows its cursor whenever it takes text.
pub fn menu(screen: &Screen) -> Option<Need> {
    let is_choice = |line: &str| {
        let chosen = line.trim_start_matches(['│', ' ']).strip_prefix(['❯', '›', '●', '>']);
        let number = chosen.and_then(|rest| rest.trim_start().split_once(". "));
        number.is_some_and(|(number, _)| number.parse::<u8>().is_ok())
    };
    let is_hint = |line: &str| HINTS.iter().any(|hint| line.to_lowercase().contains(hint));
    let is_shown = screen.lines_upwards().take(DIALOG_LINES).any(|line| is_choice(line) || is_hint(line));
    (is_shown && !screen.cursor_visible).then(|| purpose(screen))
}

/// A menu, a password or a question of yes or no, in a program that `live` does not know.
pub fn of_any_program(screen: &Screen) -> Option<Need> {
    let prompt = screen.around_cursor().0.trim().to_lowercase();
    let is_question = YES_OR_NO.iter().any(|words| prompt.contains(words)) && !screen.draft && !screen.full_screen;
    match screen.reading {
        // A script may turn the echo off for all its run.
        InputMode::Secret => prompt.ends_with([':', '?']).then_some(Need::Dialog),
        InputMode::Keys | InputMode::Line if is_question => Some(Need::Dialog),
        InputMode::Keys => menu(screen),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Line;

    fn screen(text: &str, cursor_visible: bool) -> Screen {
        let lines: Vec<_> = text.split('\n').map(|text| Line { text: text.into(), spans: Vec::new() }).collect();
        let cursor = (lines[lines.len() - 1].text.chars().count(), lines.len() - 1);
        Screen { lines, cursor, cursor_visible, ..Default::default() }
    }

    #[test]
    fn a_dialog_is_told_from_a_prompt_and_from_text_that_quotes_one() {
        for (text, cursor_visible, need) in [
            ("Trust this folder?\n› 1. Trust and continue\n  2. Back", false, Some(Need::Dialog)),
            ("> 1. Sign in with ChatGPT\nPress enter to continue\n", false, Some(Need::SignIn)),
            ("$ cat quota\n› 1. Yes, proceed\n  2. No", false, Some(Need::Dialog)),
            ("Remove all? [y/N] ", true, Some(Need::Dialog)),
            ("› 1. first, fix the tests\n› ", true, None),
            ("Remove all? [y/N] y\n$ ", true, None),
            ("text\n(END)", true, None),
        ] {
            assert_eq!(of_any_program(&screen(text, cursor_visible)), need, "{text}");
        }
    }
}
