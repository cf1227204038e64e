//! What the popup shows of a request.

use anstyle::Style;
use live_model::event::{Body, Event};
use live_store::Session;

use super::rows::Rows;
use crate::popup::dialog::Form;
use crate::render::{self, BOLD, CYAN, DIM, PLAIN, RED, paint};

pub const WARNING: Style = RED.bold();

/// Adds the request, and returns the row of the option under the cursor, if there is one.
pub fn request(rows: &mut Rows, session: &Session, request: &Body, form: &Form) -> Option<usize> {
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

/// Adds several tool calls, each whole. The bar sets what the agent wrote apart from our headings.
pub fn together(rows: &mut Rows, session: &Session, requests: &[Event]) {
    for (request, number) in requests.iter().zip(1..) {
        rows.prose(CYAN, &format!("{number}. {}", render::wish(session, request)));
        let mut own = Rows::new(rows.width - 2);
        own.code(&render::request(session, &request.content.body));
        rows.rows.extend(own.rows.iter().map(|row| paint(CYAN, "│ ") + row));
    }
}
