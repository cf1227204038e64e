//! Laying the popup out: a heading, the request in a window that scrolls, and the keys.

mod content;
mod rows;
mod status;

use anstream::adapter::strip_str;
use live_model::call::Action;
use live_model::event::Body;
use live_model::{clock, text};
use live_os::env;
use live_terminal::keys::Key;
use unicode_width::UnicodeWidthStr;

use super::dialog::{Dialog, Form, Stage};
use crate::render::{self, BOLD, CYAN, DIM, YELLOW, paint};
use content::WARNING;
use rows::Rows;
pub use status::Status;

/// The heading, two rules, the keys, and two rows for a confirmation.
const FRAME_ROWS: usize = 6;
const MARGIN: usize = 1;
const WHEEL_ROWS: usize = 3;

/// Whether a terminal of this size can hold a popup that is of any use.
pub fn fits((columns, rows): (u16, u16)) -> bool {
    columns >= 30 && rows >= 10
}

/// Whether a request can be allowed only once its end has been on screen. Any line of a command can do anything.
pub fn must_be_read(request: &Body) -> bool {
    matches!(request, Body::PermissionRequest(asked) if matches!(asked.action, Action::Command { .. }))
}

/// The rows that show a request whole.
pub fn wanted_height(session: &live_store::Session, request: &Body, columns: u16) -> u16 {
    let height = |form: Form| {
        let mut rows = Rows::new(usize::from(columns).saturating_sub(2 * MARGIN));
        content::request(&mut rows, session, request, &form);
        rows.rows.len()
    };
    let highest = match request {
        Body::Question { questions, .. } => questions.iter().map(|one| height(Form::new(vec![one.clone()])) + 1).max(),
        _ => Some(height(Form::new(Vec::new()))),
    };
    (highest.unwrap_or(0) + FRAME_ROWS + usize::from(columns < 100)).try_into().unwrap_or(u16::MAX)
}

/// The view of one request.
#[derive(Default)]
pub struct View {
    /// Why the last answer could not be recorded.
    pub problem: Option<String>,
    /// The request's rows, kept since a large one takes long to wrap.
    body: Vec<String>,
    width: usize,
    /// The question, and the option under the cursor, when the view was last drawn.
    place: (usize, Option<usize>),
    top: usize,
    window: usize,
}

impl View {
    /// Whether the last drawing showed the request's last row.
    pub fn shows_end(&self) -> bool {
        self.top + self.window >= self.body.len()
    }

    pub fn scroll(&mut self, key: Key) {
        let page = self.window.saturating_sub(1).max(1);
        let top = match key {
            Key::Up => self.top.saturating_sub(1),
            Key::WheelUp => self.top.saturating_sub(WHEEL_ROWS),
            Key::PageUp => self.top.saturating_sub(page),
            Key::Down => self.top + 1,
            Key::WheelDown => self.top + WHEEL_ROWS,
            Key::PageDown => self.top + page,
            Key::End => usize::MAX,
            _ => 0,
        };
        self.top = top.min(self.body.len().saturating_sub(self.window));
    }

    /// The escape sequences that draw the whole popup.
    pub fn draw(&mut self, dialog: &Dialog, status: &Status, (columns, height): (u16, u16)) -> String {
        let (width, height) = (usize::from(columns).saturating_sub(2 * MARGIN), usize::from(height));
        let mut footer = self.footer(dialog, status, width);
        footer.drain(..footer.len().saturating_sub(height.saturating_sub(4)));
        self.window = height.saturating_sub(footer.len() + 3);
        self.lay_out(status.session, dialog, width);
        let below = self.body.len().saturating_sub(self.top + self.window);
        let mut lines = vec![heading(status, width), rule('↑', self.top, width)];
        let shown = (self.top..self.top + self.window).map(|row| self.body.get(row));
        lines.extend(shown.map(|row| row.cloned().unwrap_or_default()));
        lines.push(rule('↓', below, width));
        lines.extend(footer);
        if env::text("NO_COLOR").is_some() {
            lines = lines.iter().map(|line| strip_str(line).to_string()).collect();
        }
        let placed = lines.iter().enumerate().map(|(row, line)| format!("\x1b[{};1H {line}\x1b[K", row + 1));
        placed.chain(["\x1b[?25l".into()]).collect()
    }

    fn lay_out(&mut self, session: &live_store::Session, dialog: &Dialog, width: usize) {
        let place = (dialog.form.answers.len(), dialog.form.cursor);
        if width != self.width || dialog.form.current().is_some() {
            let mut rows = Rows::new(width);
            let at_cursor = content::request(&mut rows, session, &dialog.request, &dialog.form);
            if place != self.place {
                let follow = |row: usize| self.top.max((row + 2).saturating_sub(self.window)).min(row);
                self.top = at_cursor.map_or(0, follow);
            }
            (self.body, self.width, self.place) = (rows.rows, width, place);
        }
        self.top = self.top.min(self.body.len().saturating_sub(self.window));
    }

    fn footer(&self, dialog: &Dialog, status: &Status, width: usize) -> Vec<String> {
        let mut rows = Rows::new(width);
        self.problem.iter().for_each(|problem| rows.prose(WARNING, &format!("Not answered: {problem}")));
        content::prompt(&mut rows, dialog);
        let mut keys = vec![(0, String::new())];
        for (key, meaning) in content::keys(dialog, status) {
            let needed = key.width() + meaning.width() + 1;
            if keys.last().is_some_and(|(used, _)| *used > 0 && used + needed > width) {
                keys.push((0, String::new()));
            }
            if let Some((used, line)) = keys.last_mut() {
                *used += needed + 3;
                *line += &format!("{} {}   ", paint(CYAN.bold(), key), text::visible(&meaning));
            }
        }
        // Show the keys only while they are active. Keep their rows, so that the layout does not jump.
        let counting = status.ready || matches!(dialog.stage, Stage::Writing(_));
        let mut keys: Vec<_> =
            keys.into_iter().map(|(_, line)| if counting { line.trim_end().into() } else { String::new() }).collect();
        if dialog.typing && !counting && !dialog.line.was_held_back() {
            let note = content::while_typing(status);
            keys[0] = paint(DIM, &render::cut(note, width));
        }
        rows.rows.into_iter().chain(keys).collect()
    }
}

fn heading(status: &Status, width: usize) -> String {
    let (mut style, mut title) = (BOLD, text::visible(&render::wish(status.session, status.request)));
    let mut notes = Vec::new();
    if let Body::PermissionRequest(asked) = &status.request.content.body {
        let seconds = (asked.expires_at - clock::now()).max(0) / 1000;
        notes.push(format!("{}:{:02} left", seconds / 60, seconds % 60));
        if asked.high_risk {
            (style, title) = (WARNING, format!("High risk · {title}"));
        }
    }
    notes.extend((status.others > 0).then(|| format!("{} more waiting", status.others)));
    let notes = notes.join(" · ");
    let title = &render::cut(&title, width.saturating_sub(notes.width() + 1));
    let space = " ".repeat(width.saturating_sub(title.width() + notes.width()));
    format!("{}{space}{}", paint(style, title), paint(DIM, &notes))
}

/// A line across the popup, which says how much is hidden on that side.
fn rule(arrow: char, hidden: usize, width: usize) -> String {
    let note = match hidden {
        0 => String::new(),
        1 => format!(" {arrow} 1 more line "),
        _ => format!(" {arrow} {hidden} more lines "),
    };
    let line = "─".repeat(width.saturating_sub(note.width()));
    paint(DIM, &line) + &paint(YELLOW.bold(), &note)
}
