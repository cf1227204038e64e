//! The keys that answer a request, as the popup lists them.

use live_model::event::Body;
use live_terminal::keys::RECALL_NAME;
use unicode_width::UnicodeWidthStr;

use super::status::Status;
use crate::popup::dialog::{Dialog, Stage};
use crate::render::{self, CYAN, Deadline, PLAIN, paint};

/// A key, and what it does.
pub type Listed = (String, String);

const GAP: &str = "   ";

/// The keys that are active now.
pub fn active(dialog: &Dialog, status: &Status) -> Vec<Listed> {
    let multiple = dialog.form.current().is_some_and(|question| question.multiple);
    let count = status.together.len();
    let (allow_all, deny_all) = (format!("allow these {count}"), format!("deny these {count}"));
    let keys: &[(&str, &str)] = match (&dialog.stage, &dialog.request) {
        (Stage::Writing, _) if dialog.timed_out => &[("Enter", "send as a message"), ("Esc", "move it to the draft")],
        (Stage::Writing, _) => &[("Enter", "send"), ("Ctrl-C", "back"), ("Esc", "discard")],
        (Stage::ConfirmingRisk, _) => &[("y", "confirm"), ("n", "back")],
        (Stage::ConfirmingRule { .. }, _) => &[("y", "confirm"), ("↑↓", "rule"), ("←→", "where"), ("n", "back")],
        (Stage::Together, _) if dialog.sight.unread => &[("Space", "read them all to answer"), ("Esc", "back")],
        (Stage::Together, _) => &[("y", &allow_all), ("n", &deny_all), ("Esc", "back")],
        (_, Body::Plan { .. }) => &[("y", "approve"), ("n", "send back")],
        (_, Body::Question { .. }) if dialog.form.current().is_some_and(|question| question.options.is_empty()) => {
            &[("t", "type an answer"), ("n", "decline")]
        }
        (_, Body::Question { .. }) if multiple => {
            &[("1-9", "tick"), ("Enter", "done"), ("t", "type an answer"), ("n", "decline")]
        }
        (_, Body::Question { .. }) => &[("1-9", "choose"), ("t", "type an answer"), ("n", "decline")],
        _ if dialog.sight.unread => &[("↓", "read to the end to allow"), ("n", "deny"), ("r", "deny with a reason")],
        (_, Body::PermissionRequest(asked)) if asked.offers.is_empty() => {
            &[("y", "allow"), ("n", "deny"), ("r", "deny with a reason")]
        }
        _ => &[("y", "allow"), ("a", "always"), ("n", "deny"), ("r", "deny with a reason")],
    };
    let mut keys: Vec<Listed> = keys.iter().map(|(key, meaning)| ((*key).into(), (*meaning).into())).collect();
    if dialog.stage != Stage::Choosing {
        return keys;
    }
    let mut add = |applies: bool, key: &str, meaning: String| keys.extend(applies.then(|| (key.into(), meaning)));
    add(!dialog.form.answers.is_empty(), "←", "previous question".into());
    add(dialog.others > 0, "Tab", "next".into());
    add(dialog.together > 1, "t", format!("all {} together", dialog.together));
    let extends = Deadline::of(&status.request.content.body).is_some_and(|deadline| deadline.can_extend);
    add(extends, "+", "more time".into());
    let close = match dialog.over_own_prompt {
        true => format!("use {}'s prompt", render::agent_label(status.session)),
        false => "close".into(),
    };
    add(true, "Esc", if status.recallable { format!("{close} ({RECALL_NAME} reopens)") } else { close });
    keys
}

/// The keys in as few rows as hold them.
pub fn rows(keys: &[Listed], width: usize) -> Vec<String> {
    let mut rows: Vec<(usize, String)> = Vec::new();
    for (key, meaning) in keys {
        let meaning = render::cut(meaning, width.saturating_sub(key.width() + 1));
        let needed = key.width() + 1 + meaning.width();
        let shown = format!("{} {}", paint(CYAN.bold(), key), paint(PLAIN, &meaning));
        match rows.last_mut().filter(|(used, _)| used + GAP.len() + needed <= width) {
            Some((used, row)) => (*used, *row) = (*used + GAP.len() + needed, format!("{row}{GAP}{shown}")),
            None => rows.push((needed, shown)),
        }
    }
    rows.into_iter().map(|(_, row)| row).collect()
}
