//! Laying the popup out: a heading, the waiting requests, one of them in a window that scrolls, and the keys.

mod content;
mod footer;
mod head;
mod keys;
mod rows;
mod status;
mod window;

use anstream::adapter::strip_str;
use live_model::call::Action;
use live_model::event::{Body, Event};
use live_os::env;
use live_store::Session;

use super::dialog::{Dialog, Form, Sight, Stage};
use rows::Rows;
pub use status::Status;
use window::Window;

/// The heading and two rules.
const FRAME_ROWS: usize = 3;
const MARGIN: usize = 1;
/// Free rows for a confirmation, a reason, or requests that come later.
const MIN_SPARE_ROWS: usize = 3;
/// The list of requests gives way until the request itself has this many rows.
const MIN_WINDOW_ROWS: usize = 4;
/// The popup is sized for the first requests only, since laying out a large one takes long.
const MAX_MEASURED: usize = 8;

/// Whether a terminal of this size can hold a popup that is of any use.
pub fn fits((columns, rows): (u16, u16)) -> bool {
    columns >= 30 && rows >= 10
}

/// Whether a request can share its answer with others. High risk needs its own second key.
pub fn can_go_together(request: &Event) -> bool {
    matches!(&request.content.body, Body::PermissionRequest(asked) if !asked.high_risk)
}

/// How many rows the popup takes for these requests.
pub struct Height {
    /// To show any one of them whole.
    pub needed: u16,
    /// With room for what keys bring up.
    pub wanted: u16,
}

pub fn height(session: &Session, open: &[Event], columns: u16) -> Height {
    let width = usize::from(columns).saturating_sub(2 * MARGIN);
    let (mut needed, mut wanted, mut together) = (0, 0, 0);
    for request in open.iter().take(MAX_MEASURED) {
        let body = &request.content.body;
        let rows = |form: Form| {
            let mut rows = Rows::new(width);
            content::request(&mut rows, session, body, &form);
            rows.rows.len()
        };
        let (own, offers) = match body {
            Body::Question { questions, .. } => {
                (questions.iter().map(|one| rows(Form::new(vec![one.clone()])) + 1).max().unwrap_or(0), 0)
            }
            Body::PermissionRequest(asked) => (rows(Form::new(Vec::new())), asked.offers.len()),
            _ => (rows(Form::new(Vec::new())), 0),
        };
        let mut dialog = Dialog::new(body.clone(), 0);
        (dialog.others, dialog.together) = (open.len() - 1, open.len());
        let status = Status { session, request, open, together: &[], ready: true, holding: false, recallable: true };
        let footer = footer::footer(&dialog, &status, None, width, usize::MAX).rows.len();
        let list = head::list_height(open.len());
        needed = needed.max(list + own + footer);
        wanted = wanted.max(list + own + (footer + MIN_SPARE_ROWS).max(offers + 3));
        together += if can_go_together(request) { own + 1 } else { 0 };
    }
    let with_frame = |rows: usize| (rows + FRAME_ROWS).try_into().unwrap_or(u16::MAX);
    Height { needed: with_frame(needed), wanted: with_frame(wanted.max(together + 2)) }
}

/// The view of one request.
#[derive(Default)]
pub struct View {
    /// Why the last key had no effect.
    pub problem: Option<String>,
    own: Window,
    together: Window,
    /// The question, and the option under the cursor, when the view was last drawn.
    place: (usize, Option<usize>),
}

impl View {
    pub fn window(&mut self, dialog: &Dialog) -> &mut Window {
        if dialog.stage == Stage::Together { &mut self.together } else { &mut self.own }
    }

    /// Call this when other requests are to be shown together.
    pub fn forget_together(&mut self) {
        self.together = Window::default();
    }

    /// The escape sequences that draw the whole popup, and what they show.
    pub fn draw(&mut self, dialog: &Dialog, status: &Status, (columns, height): (u16, u16)) -> (String, Sight) {
        let (width, room) = (usize::from(columns).saturating_sub(2 * MARGIN), usize::from(height));
        let room = room.saturating_sub(FRAME_ROWS);
        let footer = footer::footer(dialog, status, self.problem.as_deref(), width, room.saturating_sub(1));
        let room = room - footer.rows.len();
        let is_together = dialog.stage == Stage::Together;
        let at_cursor = self.lay_out(dialog, status, width);
        let window = self.window(dialog);
        let for_list = if is_together { 0 } else { room.saturating_sub(window.total().min(MIN_WINDOW_ROWS)) };
        let list = head::list(status, width, for_list);
        window.resize(room - list.len());
        at_cursor.into_iter().for_each(|row| window.follow(row));

        let others = if is_together { status.open.len().saturating_sub(status.together.len()) } else { dialog.others };
        let mut lines = vec![head::heading(dialog, status, width)];
        lines.extend(list);
        lines.push(head::top_rule(status.session, others, window, width));
        lines.extend(window.show());
        lines.push(head::bottom_rule(dialog, window, width));
        lines.extend(footer.rows);
        // Any line of a command can do anything.
        let is_command =
            matches!(&dialog.request, Body::PermissionRequest(asked) if matches!(asked.action, Action::Command { .. }));
        let unread = if is_together { !window.showed_all } else { is_command && !window.showed_end };
        (frame(&lines), Sight { unread, scrolls: window.hidden() != (0, 0), offers_level: footer.offers_level })
    }

    /// Wraps what is shown if that has changed, and returns a row to bring into sight.
    fn lay_out(&mut self, dialog: &Dialog, status: &Status, width: usize) -> Option<usize> {
        if width == self.window(dialog).width && dialog.form.current().is_none() {
            return None;
        }
        let mut rows = Rows::new(width);
        let at_cursor = if dialog.stage == Stage::Together {
            content::together(&mut rows, status.session, status.together);
            None
        } else {
            content::request(&mut rows, status.session, &dialog.request, &dialog.form)
        };
        self.window(dialog).fill(rows.rows, width);
        let place = (dialog.form.answers.len(), dialog.form.cursor);
        (std::mem::replace(&mut self.place, place) != place).then(|| at_cursor.unwrap_or(0))
    }
}

/// A popup that holds only a note.
pub fn note(text: &str, columns: u16) -> Vec<String> {
    let mut rows = Rows::new(usize::from(columns).saturating_sub(2 * MARGIN));
    rows.prose(crate::render::YELLOW, text);
    rows.rows
}

/// The escape sequences that draw these rows from the top.
pub fn frame(lines: &[String]) -> String {
    let placed = lines.iter().enumerate().map(|(row, line)| {
        let line = if has_colours() { line.clone() } else { strip_str(line).to_string() };
        format!("\x1b[{};1H {line}\x1b[K", row + 1)
    });
    placed.chain(["\x1b[?25l".into()]).collect()
}

fn has_colours() -> bool {
    env::text("NO_COLOR").is_none()
}
