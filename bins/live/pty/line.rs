//! The emulator's cells as text with styled spans.

use std::fmt::Write;

use avt::{Cell, Color, Pen};
use live_model::event::Span;
use live_terminal::Line;

use super::glyphs;

/// A longer line keeps its start, and a mark says how much is missing.
pub const MAX_LINE_CHARS: usize = 1 << 20;
/// Past this many changes of style, the rest of a line is plain.
const MAX_SPANS: usize = 10_000;

/// Builds one line from the rows that it wraps over.
#[derive(Clone, Default)]
pub struct LineBuilder {
    line: Line,
    chars: usize,
    left_out: usize,
    pen: Pen,
}

impl LineBuilder {
    pub fn push(&mut self, row: &avt::Row, continues: bool) {
        let cells = row.cells();
        let shown = cells.iter().rposition(|cell| cell.char() != ' ').map_or(0, |last| last + 1);
        self.push_cells(if continues { cells } else { &cells[..shown] });
    }

    fn push_cells(&mut self, cells: &[Cell]) {
        if self.chars + cells.len() <= MAX_LINE_CHARS
            && let Some(text) = plain_text(cells)
        {
            self.chars += text.len();
            self.line.text = if self.line.text.is_empty() { text } else { std::mem::take(&mut self.line.text) + &text };
            return;
        }
        self.line.text.reserve(cells.len());
        for cell in cells.iter().filter(|cell| cell.width() > 0) {
            if self.chars >= MAX_LINE_CHARS {
                self.left_out += 1;
                continue;
            }
            let start = self.chars;
            if let Some(text) = glyphs::original_text(cell.char()) {
                self.line.text += &text;
                self.chars += text.chars().count();
            } else {
                self.line.text.push(cell.char());
                self.chars += 1;
            }
            if !cell.pen().is_default() && start < self.chars {
                self.style(start, cell.pen());
            }
        }
    }

    fn style(&mut self, start: usize, pen: &Pen) {
        let room = self.line.spans.len() < MAX_SPANS;
        match self.line.spans.last_mut() {
            Some(span) if span.end == start && self.pen == *pen => span.end = self.chars,
            _ if room => self.line.spans.push(Span { start, end: self.chars, sgr: sgr(pen) }),
            _ => {}
        }
        self.pen = *pen;
    }

    /// Returns the line without trailing blanks, and starts the next.
    pub fn finish(&mut self) -> Line {
        let Self { mut line, chars, left_out, .. } = std::mem::take(self);
        let blanks = line.text.len() - line.text.trim_end_matches(' ').len();
        line.text.truncate(line.text.len() - blanks);
        line.spans.retain_mut(|span| {
            span.end = span.end.min(chars - blanks);
            span.start < span.end
        });
        if left_out > 0 {
            let _ = write!(line.text, " [… {left_out} characters left out by live …]");
        }
        line
    }
}

/// The text of cells that are all unstyled ASCII, as most of a long log is. It is far quicker to copy.
fn plain_text(cells: &[Cell]) -> Option<String> {
    let (mut bytes, plain_pen) = (vec![0; cells.len()], Pen::default());
    for (byte, cell) in bytes.iter_mut().zip(cells) {
        if !cell.char().is_ascii() || cell.width() != 1 || *cell.pen() != plain_pen {
            return None;
        }
        *byte = cell.char() as u8;
    }
    String::from_utf8(bytes).ok()
}

/// One row of the screen. Blanks with a style stay: they can be a bar, or a drawn cursor.
pub fn screen_line(row: &avt::Row) -> Line {
    let used = row.cells().iter().rposition(|cell| *cell != Cell::default()).map_or(0, |last| last + 1);
    of_cells(&row.cells()[..used])
}

/// One row of the screen, to its last column.
pub fn whole_row(row: &avt::Row) -> Line {
    of_cells(row.cells())
}

fn of_cells(cells: &[Cell]) -> Line {
    let mut builder = LineBuilder::default();
    builder.push_cells(cells);
    builder.line
}

fn sgr(pen: &Pen) -> String {
    let attributes = [
        (pen.is_bold(), "1"),
        (pen.is_faint(), "2"),
        (pen.is_italic(), "3"),
        (pen.is_underline(), "4"),
        (pen.is_blink(), "5"),
        (pen.is_inverse(), "7"),
        (pen.is_strikethrough(), "9"),
    ];
    let attributes = attributes.into_iter().filter(|(set, _)| *set).map(|(_, code)| code.to_owned());
    let colours = [(pen.foreground(), 30), (pen.background(), 40)].into_iter().filter_map(|(colour, base)| {
        Some(match colour? {
            Color::Indexed(index @ 0..8) => (base + index).to_string(),
            Color::Indexed(index @ 8..16) => (base + 60 + index - 8).to_string(),
            Color::Indexed(index) => format!("{};5;{index}", base + 8),
            Color::RGB(rgb) => format!("{};2;{};{};{}", base + 8, rgb.r, rgb.g, rgb.b),
        })
    });
    attributes.chain(colours).collect::<Vec<_>>().join(";")
}
