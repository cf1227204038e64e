//! The rows above the request: who wants what, the list of waiting requests, and the rules across the popup.

use live_model::event::{Body, Event};
use live_store::Session;
use unicode_width::UnicodeWidthStr;

use super::content::WARNING;
use super::status::Status;
use super::window::Window;
use crate::popup::dialog::{Dialog, Stage};
use crate::render::{self, BOLD, CYAN, DIM, Deadline, PLAIN, RED, YELLOW, cut, paint};

const MAX_LIST_ROWS: usize = 5;
const PAGER_KEYS: &str = "Space/b page · j/k line · g/G ends";

fn is_high_risk(request: &Event) -> bool {
    matches!(&request.content.body, Body::PermissionRequest(asked) if asked.high_risk)
}

pub fn heading(dialog: &Dialog, status: &Status, width: usize) -> String {
    let (style, title) = match render::wish(status.session, status.request) {
        _ if dialog.stage == Stage::Together => (BOLD, format!("{} calls, for one answer", status.together.len())),
        wish if is_high_risk(status.request) => (WARNING, format!("High risk · {wish}")),
        wish => (BOLD, wish),
    };
    let (time_style, time) = match Deadline::of(&status.request.content.body) {
        _ if dialog.timed_out => (WARNING, "timed out".into()),
        Some(deadline) => (if deadline.is_near() { WARNING } else { DIM }, format!("{} left", deadline.left())),
        None => (DIM, String::new()),
    };
    let title = cut(&title, width.saturating_sub(time.width() + 1));
    let space = " ".repeat(width.saturating_sub(title.width() + time.width()));
    format!("{}{space}{}", paint(style, &title), paint(time_style, &time))
}

pub fn list_height(waiting: usize) -> usize {
    if waiting > 1 { waiting.min(MAX_LIST_ROWS) } else { 0 }
}

/// At most `room` of the waiting requests, around the one that is shown.
pub fn list(status: &Status, width: usize, room: usize) -> Vec<String> {
    let height = list_height(status.open.len()).min(room);
    let place = status.open.iter().position(|open| open.seq == status.request.seq);
    let first = place.unwrap_or(0).saturating_sub(height / 2).min(status.open.len() - height);
    let row = |open: &Event| {
        let (pointer, style) = match open.seq == status.request.seq {
            true => ('❯', CYAN),
            false => (' ', if is_high_risk(open) { RED } else { PLAIN }),
        };
        let risk = if is_high_risk(open) { "High risk · " } else { "" };
        paint(style, &cut(&format!("{pointer} {risk}{}", render::headline(status.session, &open.content.body)), width))
    };
    if height > 1 { status.open[first..first + height].iter().map(row).collect() } else { Vec::new() }
}

pub fn top_rule(session: &Session, others: usize, window: &Window, width: usize) -> String {
    let waiting = (others > 0).then(|| format!("{others} more waiting"));
    let notes = Vec::from_iter(waiting.into_iter().chain([format!("trust {}", session.trust)]));
    let above = window.hidden().0;
    let hidden = if above == 0 { String::new() } else { format!("↑ {}", render::counted(above, "more line")) };
    rule(&notes.join(" · "), &hidden, width)
}

pub fn bottom_rule(dialog: &Dialog, window: &Window, width: usize) -> String {
    let hidden = match window.hidden() {
        (0, 0) => return rule("", "", width),
        (_, 0) => format!("end of {} lines", window.total()),
        (_, below) => format!("↓ {below} more of {} lines", window.total()),
    };
    rule(if dialog.stage == Stage::Writing { "" } else { PAGER_KEYS }, &hidden, width)
}

/// A line across the popup. The note on its left is dropped if there is no room for it.
fn rule(note: &str, hidden: &str, width: usize) -> String {
    let hidden = if hidden.is_empty() { String::new() } else { cut(&format!(" {hidden}"), width) };
    let room = width.saturating_sub(hidden.width());
    let note = if note.is_empty() || note.width() + 4 > room { String::new() } else { format!("─ {note} ") };
    paint(DIM, &format!("{note}{}", "─".repeat(room - note.width()))) + &paint(YELLOW.bold(), &hidden)
}
