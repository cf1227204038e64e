//! Reading Qwen's screen.

use live_terminal::Screen;

/// The footer, with a row for each subagent, fits in this many lines.
const FOOTER_LINES: usize = 12;
/// A question or a plan ends in its choices, which fit in this many lines.
const CHOICE_LINES: usize = 30;

#[derive(Debug, PartialEq)]
pub enum Prompt<'a> {
    Empty,
    /// With its first line.
    Draft(&'a str),
    /// Qwen would run a message as a command.
    Shell,
}

fn is_rule(line: &str) -> bool {
    line.starts_with("──")
}

/// The prompt between its two rules, unless a dialog has taken its place.
pub fn prompt(screen: &Screen) -> Option<Prompt<'_>> {
    let mut lines = screen.lines_upwards();
    lines.by_ref().take(FOOTER_LINES).find(|line| is_rule(line))?;
    let (mark, text) = lines.take_while(|line| !is_rule(line)).last()?.split_at_checked(1)?;
    match mark {
        "!" => Some(Prompt::Shell),
        // The cursor stands in front of the placeholder.
        ">" | "*" if text.starts_with("  ") => Some(Prompt::Empty),
        ">" | "*" => Some(Prompt::Draft(text.trim_start())),
        _ => None,
    }
}

pub fn is_idle(screen: &Screen) -> bool {
    prompt(screen).is_some() && !screen.contains("esc to cancel)")
}

/// Whether Qwen is in plan mode, if the footer names the mode.
pub fn is_in_plan_mode(screen: &Screen) -> Option<bool> {
    let mut footer = screen.lines_upwards().take(FOOTER_LINES).take_while(|line| !is_rule(line));
    footer.find(|line| line.contains("(shift + tab to cycle)")).map(|line| line.contains("plan mode"))
}

/// The text at the foot of the screen, without spaces and the scroll bar, while Qwen waits for a confirmation.
pub fn confirmation(screen: &Screen) -> Option<String> {
    let mut lines = Vec::from_iter(screen.lines_upwards().take(CHOICE_LINES));
    lines.reverse();
    prompt(screen).is_none().then(|| squeeze(&lines.concat()))
}

pub fn squeeze(text: &str) -> String {
    text.replace(|character: char| character.is_whitespace() || ['█', '│'].contains(&character), "")
}
