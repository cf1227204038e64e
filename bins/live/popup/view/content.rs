//! What the popup shows of a request, and of the keys that answer it.

use anstyle::Style;
use live_model::event::Body;
use live_model::rule::Scope;
use live_terminal::keys::RECALL_NAME;

use super::rows::Rows;
use super::status::Status;
use crate::popup::dialog::{Dialog, Form, Stage};
use crate::render::{self, BOLD, CYAN, DIM, PLAIN, RED, YELLOW};

pub const WARNING: Style = RED.bold();

/// Adds the request, and returns the row of the option under the cursor, if there is one.
pub fn request(rows: &mut Rows, session: &live_store::Session, request: &Body, form: &Form) -> Option<usize> {
    match request {
        Body::PermissionRequest(_) => rows.code(&render::request(session, request)),
        Body::Plan { text, .. } => {
            render::unpadded(text)
                .lines()
                .for_each(|line| rows.prose(if line.starts_with('#') { BOLD } else { PLAIN }, line));
        }
        _ => return question(rows, form),
    }
    None
}

fn question(rows: &mut Rows, form: &Form) -> Option<usize> {
    let question = form.current()?;
    let place = format!("({} of {})", form.answers.len() + 1, form.questions.len());
    let heading = format!("{} {}", question.header, if form.questions.len() > 1 { &place } else { "" });
    if !heading.trim().is_empty() {
        rows.prose(DIM, heading.trim());
    }
    rows.prose(BOLD, &question.question);
    rows.gap();
    let mut at_cursor = None;
    for (index, option) in question.options.iter().enumerate() {
        let (pointer, style) = if form.cursor == Some(index) { ('❯', CYAN) } else { (' ', PLAIN) };
        let tick = if form.ticked.contains(&index) { "[x] " } else { "[ ] " };
        let tick = if question.multiple { tick } else { "" };
        at_cursor = at_cursor.or((form.cursor == Some(index)).then_some(rows.rows.len()));
        rows.prose(style, &format!("{pointer} {}. {tick}{}", index + 1, option.label));
        if !option.description.is_empty() {
            rows.prose(DIM, &format!("     {}", option.description));
        }
    }
    at_cursor
}

/// Adds the rows above the keys: the thing to confirm, or the text being written.
pub fn prompt(rows: &mut Rows, dialog: &Dialog) {
    match (&dialog.stage, &dialog.request) {
        (Stage::ConfirmingRisk, _) => rows.prose(WARNING, "This is High risk. Allow it?"),
        (Stage::ConfirmingRule { offer, scope }, Body::PermissionRequest(asked)) => {
            let lasting = if *scope == Scope::Project { "project" } else { "session" };
            let (style, risk) = if asked.high_risk { (WARNING, "This is High risk. ") } else { (CYAN, "") };
            rows.prose(style, &format!("{risk}Always allow, for this {lasting}: {}?", asked.offers[*offer].label));
        }
        (Stage::Writing(text), request) => {
            let label = match request {
                Body::Question { .. } => "Your answer",
                Body::Plan { .. } => "What should change",
                _ => "Reason",
            };
            rows.prose(CYAN, &format!("{label}: {text}▏"));
        }
        _ if dialog.line.was_held_back() => {
            rows.prose(YELLOW, "Not sent to the agent, and not an answer. Press one of the keys below.");
        }
        _ => {}
    }
}

/// The keys that are active now, each with what it does.
pub fn keys(dialog: &Dialog, status: &Status) -> Vec<(&'static str, String)> {
    let multiple = dialog.form.current().is_some_and(|question| question.multiple);
    let keys: &[(&str, &str)] = match (&dialog.stage, &dialog.request) {
        (Stage::Writing(_), _) => &[("Enter", "send"), ("Esc", "discard")],
        (Stage::ConfirmingRisk, _) => &[("y", "confirm"), ("n", "back")],
        (Stage::ConfirmingRule { .. }, _) => &[("y", "confirm"), ("Tab", "another rule"), ("n", "back")],
        (_, Body::Plan { .. }) => &[("y", "approve"), ("n", "send back")],
        (_, Body::Question { .. }) if multiple => {
            &[("1-9", "tick"), ("Enter", "done"), ("t", "type an answer"), ("n", "decline")]
        }
        (_, Body::Question { .. }) => &[("1-9", "choose"), ("t", "type an answer"), ("n", "decline")],
        _ if dialog.unread => &[("↓", "read to the end to allow"), ("n", "deny"), ("r", "deny with a reason")],
        _ => &[("y", "allow"), ("a", "always"), ("n", "deny"), ("r", "deny with a reason")],
    };
    let mut keys: Vec<_> = keys.iter().map(|(key, meaning)| (*key, (*meaning).to_owned())).collect();
    if dialog.stage == Stage::Choosing {
        let close = if dialog.over_own_prompt {
            format!("use {}'s prompt", render::agent_label(status.session))
        } else {
            "close".into()
        };
        keys.push(("Esc", if status.recallable { format!("{close} ({RECALL_NAME} reopens)") } else { close }));
    }
    keys
}

pub fn while_typing(status: &Status) -> &'static str {
    if status.holding {
        "Your typing is kept for the draft. Pause to answer."
    } else {
        "Your typing goes to the draft. Pause to answer."
    }
}
