//! Breaking text into rows, with nothing left out.

use anstream::adapter::strip_str;
use anstyle::Style;

use crate::render::{paint, wrap_hanging};

/// Starts a row that continues a line of code, since there a line break has a meaning.
const CONTINUED: &str = "↪ ";

pub struct Rows {
    pub width: usize,
    pub rows: Vec<String>,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self { width: width.max(8), rows: Vec::new() }
    }

    /// Adds a command or a diff that `render` has painted.
    pub fn code(&mut self, painted: &str) {
        self.painted(painted, CONTINUED);
    }

    /// Adds painted text, whose long lines continue after `lead`.
    pub fn painted(&mut self, painted: &str, lead: &str) {
        self.rows.extend(painted.split('\n').flat_map(|line| wrap_hanging(line, self.width, lead)));
    }

    /// Adds text whose long lines continue below their own start.
    pub fn prose(&mut self, style: Style, text: &str) {
        for line in paint(style, text).split('\n') {
            let indent = strip_str(line).to_string().chars().take_while(|first| *first == ' ').count();
            self.painted(line, &" ".repeat(indent.min(self.width / 4)));
        }
    }

    pub fn gap(&mut self) {
        self.rows.push(String::new());
    }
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
