//! Showing a long text a screenful at a time.

use std::collections::VecDeque;

use super::cards;
use crate::render::{YELLOW, counted};

/// For the line that says how much follows, and the prompts above and below.
const KEPT_ROWS: usize = 3;

#[derive(Default)]
pub struct Pager {
    rest: VecDeque<String>,
}

impl Pager {
    /// `rendered` is wrapped already. With no terminal, the first page is all of it.
    pub fn start(&mut self, rendered: &str) -> String {
        self.rest = rendered.split_inclusive('\n').map(Into::into).collect();
        self.next_page()
    }

    pub fn next_page(&mut self) -> String {
        let room = terminal_rows().map_or(usize::MAX, |rows| rows.saturating_sub(KEPT_ROWS).max(1));
        let page: String = self.rest.drain(..room.min(self.rest.len())).collect();
        match self.rest.len() {
            0 => page,
            left => {
                page + &cards::note(
                    YELLOW.bold(),
                    &format!("↓ {} — Enter shows the next page", counted(left, "more line")),
                )
            }
        }
    }
}

fn terminal_rows() -> Option<usize> {
    rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_row.into()).filter(|rows| *rows > 0)
}
