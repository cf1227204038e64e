//! Switching model through Claude's picker. `/model NAME` would also save it as the user's default.
//!
//! Only Alt-P, arrows, `s` and Esc are typed. None of them can answer a dialog, and the draft stays.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use crate::interrupt;
use live_capture::claude::notes::SWITCHING;
use live_session::keeper::Context;
use live_store::Change;
use live_terminal::{Screen, Terminal};

const TITLE: &str = "Select model";
const LAST_LINE: &str = "to cancel";
const OPEN: &str = "\x1bp";
const STEP_TIMEOUT: Duration = Duration::from_secs(8);

struct Row {
    label: String,
    /// The model that the label stands for, such as `Sonnet 5.6`.
    model: String,
    selected: bool,
    in_use: bool,
}

pub fn switch(context: &Context, name: &str) -> Result<()> {
    let terminal = context.terminal()?;
    terminal.type_keys(OPEN)?;
    context.record(vec![Change::note(SWITCHING, "")])?;
    let before = context.store.session(&context.session)?.model;
    let result = choose(&terminal, name).and_then(|is_new| {
        let reported = || Ok(context.store.session(&context.session)?.model != before);
        ensure!(!is_new || interrupt::wait_until(STEP_TIMEOUT, reported)?, "claude did not switch to {name}");
        Ok(())
    });
    if result.is_err() && !rows(&terminal.screen()?).is_empty() {
        terminal.type_keys("\x1b")?;
    }
    context.record(vec![Change::forget(SWITCHING)])?;
    result
}

/// Returns whether the chosen model differs from the one in use.
fn choose(terminal: &Terminal, name: &str) -> Result<bool> {
    let selected = |rows: &[Row]| rows.iter().position(|row| row.selected);
    let mut shown = wait(terminal, "open", |screen| is_drawn(screen) && selected(&rows(screen)).is_some())?;
    let wanted = plain(name.trim_start_matches("claude-"));
    let by_label = shown.iter().position(|row| plain(&row.label) == wanted);
    let Some(target) = by_label.or_else(|| shown.iter().position(|row| plain(&row.model) == wanted)) else {
        let labels: Vec<_> = shown.iter().map(|row| row.label.to_lowercase()).collect();
        bail!("claude offers no model {name}; it has {}", labels.join(", "));
    };
    let is_new =
        shown.iter().find(|row| row.in_use).is_some_and(|row| plain(&row.model) != plain(&shown[target].model));
    while let Some(current) = selected(&shown).filter(|current| *current != target) {
        terminal.type_keys(if current < target { "\x1b[B" } else { "\x1b[A" })?;
        shown = wait(terminal, "move", |screen| selected(&rows(screen)).is_some_and(|now| now != current))?;
    }
    terminal.type_keys("s")?;
    wait(terminal, "close", |screen| rows(screen).is_empty()).map(|_| is_new)
}

fn wait(terminal: &Terminal, verb: &str, done: impl Fn(&Screen) -> bool) -> Result<Vec<Row>> {
    let deadline = Instant::now() + STEP_TIMEOUT;
    let mut screen = terminal.screen()?;
    while !done(&screen) {
        if Instant::now() >= deadline {
            bail!("claude's model picker did not {verb}");
        }
        screen = terminal.next_screen(Some(screen.version), deadline.saturating_duration_since(Instant::now()))?;
    }
    Ok(rows(&screen))
}

/// A frame can arrive in pieces, and the line of keys is drawn last.
fn is_drawn(screen: &Screen) -> bool {
    screen.lines_upwards().take_while(|line| *line != TITLE).any(|line| line.contains(LAST_LINE))
}

/// The picker's rows, such as `❯ 4. Sonnet ✔   Sonnet 5.6 · Most efficient`.
fn rows(screen: &Screen) -> Vec<Row> {
    let title = screen.lines.iter().rposition(|line| line.text.trim() == TITLE);
    let below = title.map_or(&[][..], |title| &screen.lines[title..]);
    let row = |line: &str| {
        let (number, rest) = line.trim_start_matches([' ', '❯', '↑', '↓']).split_once(". ")?;
        number.parse::<u32>().ok()?;
        let (label, about) = rest.split_once("  ").unwrap_or((rest, ""));
        let label = label.trim_end_matches([' ', '✔']).trim_end_matches(" (recommended)");
        Some(Row {
            label: label.into(),
            model: about.split('·').next()?.into(),
            in_use: line.contains('✔'),
            selected: line.trim_start().starts_with('❯'),
        })
    };
    below.iter().filter_map(|line| row(&line.text)).collect()
}

/// `sonnet-5-6` and `Sonnet 5.6` are the same name.
fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
