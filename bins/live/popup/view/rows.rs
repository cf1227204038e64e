//! Breaking text into rows, with nothing left out.

use anstream::adapter::strip_str;
use anstyle::Style;
use unicode_width::UnicodeWidthChar;

use crate::render::paint;

/// Starts a row that continues a line of code, since there a line break has a meaning.
const CONTINUED: &str = "↪ ";
const TAB: &str = "    ";

pub struct Rows {
    width: usize,
    pub rows: Vec<String>,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self { width: width.max(8), rows: Vec::new() }
    }

    /// Adds what `render` has painted, where each line has one style.
    pub fn code(&mut self, painted: &str) {
        self.add(painted, CONTINUED);
    }

    pub fn prose(&mut self, style: Style, text: &str) {
        self.add(&paint(style, text), "");
    }

    pub fn gap(&mut self) {
        self.rows.push(String::new());
    }

    fn add(&mut self, painted: &str, continued: &str) {
        for line in painted.split('\n') {
            let (style, text) = split_style(line);
            let mut rest = text.as_str();
            let indent = " ".repeat((rest.len() - rest.trim_start_matches(' ').len()).min(self.width / 4));
            let mut lead = "";
            loop {
                let mut end = fitting(rest, self.width - lead.chars().count());
                if end < rest.len() && continued.is_empty() {
                    end = rest[..end].rfind(' ').filter(|space| *space > end / 2).map_or(end, |space| space + 1);
                }
                self.rows.push(format!("{style}{lead}{}\x1b[m", &rest[..end]));
                (rest, lead) = (&rest[end..], if continued.is_empty() { &indent } else { continued });
                if rest.is_empty() {
                    break;
                }
            }
        }
    }
}

/// The sequences that a painted line starts with, and its text.
fn split_style(line: &str) -> (&str, String) {
    let mut rest = line;
    while let Some((_, after)) = rest.strip_prefix('\x1b').and_then(|sequence| sequence.split_once('m')) {
        rest = after;
    }
    (&line[..line.len() - rest.len()], strip_str(rest).to_string().replace('\t', TAB))
}

/// How many bytes of `text` fit in `columns`.
pub fn fitting(text: &str, columns: usize) -> usize {
    let mut used = 0;
    let past = text.char_indices().find(|(_, character)| {
        // Terminals disagree on the width of a mark. Room for it is safer than a row that runs over.
        used += character.width().unwrap_or(1).max(1);
        used > columns
    });
    past.map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    use super::*;

    #[test]
    fn wrapping_keeps_every_character_within_the_width() {
        let pieces =
            ["echo", " ", "界", "🙂", "e\u{301}", "\x1b[2J", "\r", "m", "a-very-long-word-with-no-space-in-it"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let line = &String::from_iter((0..random.usize(..20)).flat_map(|_| random.choice(pieces)));
            let width = random.usize(8..40);
            let mut wrapped = Rows::new(width);
            wrapped.code(&paint(Style::new().bold().italic(), line));
            let rows: Vec<_> = wrapped.rows.iter().map(|row| strip_str(row).to_string()).collect();
            assert!(rows.iter().all(|row| row.width() <= width));
            let joined: String = rows.iter().map(|row| row.trim_start_matches(CONTINUED)).collect();
            assert_eq!(joined, live_model::text::visible(line));
        }
    }
}
