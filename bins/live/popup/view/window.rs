//! Rows that scroll, and how much of them has been on screen.

use live_terminal::keys::Key;

const WHEEL_ROWS: usize = 3;

#[derive(Default)]
pub struct Window {
    /// Kept, since a large request takes long to wrap.
    rows: Vec<String>,
    pub width: usize,
    top: usize,
    height: usize,
    /// Which rows have been on screen.
    seen: Vec<bool>,
    pub showed_end: bool,
    pub showed_all: bool,
}

impl Window {
    pub fn fill(&mut self, rows: Vec<String>, width: usize) {
        (self.seen, self.rows, self.width) = (vec![false; rows.len()], rows, width);
    }

    pub fn total(&self) -> usize {
        self.rows.len()
    }

    /// How many rows are hidden above and below.
    pub fn hidden(&self) -> (usize, usize) {
        (self.top, self.last_top() - self.top)
    }

    fn last_top(&self) -> usize {
        self.rows.len().saturating_sub(self.height)
    }

    pub fn resize(&mut self, height: usize) {
        let was_at_end = self.top > 0 && self.top == self.last_top();
        self.height = height;
        self.top = if was_at_end { self.last_top() } else { self.top.min(self.last_top()) };
    }

    pub fn scroll(&mut self, key: Key) {
        let page = self.height.saturating_sub(1).max(1);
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
        self.top = top.min(self.last_top());
    }

    pub fn read_on(&mut self) {
        self.top = self.seen.iter().position(|seen| !seen).unwrap_or(self.top).min(self.last_top());
    }

    /// Brings a row, and the one below it, into sight.
    pub fn follow(&mut self, row: usize) {
        self.top = self.top.max((row + 2).saturating_sub(self.height)).min(row).min(self.last_top());
    }

    /// The rows to draw, which from now on count as shown.
    pub fn show(&mut self) -> impl Iterator<Item = String> {
        let end = self.top + self.height;
        self.seen.iter_mut().take(end).skip(self.top).for_each(|seen| *seen = true);
        self.showed_end |= self.height > 0 && end >= self.rows.len();
        self.showed_all |= !self.seen.contains(&false);
        (self.top..end).map(|row| self.rows.get(row).cloned().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_to_the_end_leaves_the_middle_unread() {
        let mut window = Window::default();
        window.fill((0..10).map(|row| row.to_string()).collect(), 1);
        window.resize(3);
        assert_eq!(window.show().collect::<String>(), "012");
        window.scroll(Key::End);
        assert_eq!(window.show().collect::<String>(), "789");
        for rows in ["345", "678"] {
            assert!(window.showed_end && !window.showed_all);
            window.read_on();
            assert_eq!(window.show().collect::<String>(), rows);
        }
        assert!(window.showed_all);
    }
}
