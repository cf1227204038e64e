//! Getting a flood of plain lines past the emulator. Most of them would only scroll through its screen and come out
//! as they went in.

use std::ops::Range;

use avt::{Cell, ScreenKind, Terminal};

use super::line::MAX_LINE_CHARS;

/// A run must be this many screens long, since the last screenful is still emulated.
const MIN_SCREENS: usize = 2;

/// Finds the first long run of lines of printable ASCII, and gives those that are sure to leave a screen of `rows` rows
/// before it ends. The first line of `text` may have begun earlier, so it is never part of a run.
pub fn passing_lines(text: &str, rows: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let mut ends = memchr::memchr_iter(b'\n', bytes).map(|at| at + 1);
    let first = ends.next()?;
    let (mut run, mut count) = (first..first, 0);
    for end in ends {
        if content(&text[run.end..end]).is_some_and(is_plain) {
            (run.end, count) = (end, count + 1);
        } else if count < MIN_SCREENS * rows {
            (run, count) = (end..end, 0);
        } else {
            break;
        }
    }
    let last_passing = memchr::memrchr_iter(b'\n', &bytes[run.clone()]).nth(rows - 1);
    last_passing.filter(|_| count >= MIN_SCREENS * rows).map(|end| run.start..run.start + end + 1)
}

/// The lines of a run, as the emulator would give them back.
pub fn lines(run: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', run.as_bytes())
        .filter_map(move |end| content(&run[std::mem::replace(&mut start, end + 1)..=end]).map(str::trim_ascii_end))
}

/// A line without its ending. Piped output has a CAN before each.
fn content(line: &str) -> Option<&str> {
    line.strip_suffix("\r\n").map(|line| line.strip_suffix('\x18').unwrap_or(line))
}

fn is_plain(line: &str) -> bool {
    line.len() <= MAX_LINE_CHARS && live_codec::is_printable_ascii(line.as_bytes())
}

/// Whether the next line starts on a blank last row, as it does while output scrolls.
pub fn is_scrolling(terminal: &Terminal) -> bool {
    let (cursor, rows, screen) = (terminal.cursor(), terminal.size().1, terminal.screen());
    let is_blank = |row: &avt::Row| !row.wraps_to_next() && row.cells().iter().all(|cell| *cell == Cell::default());
    terminal.active_screen_kind() == ScreenKind::Primary
        && rows > 1
        && (cursor.col, cursor.row) == (0, rows - 1)
        && screen.row(rows - 2).is_some_and(|row| !row.wraps_to_next())
        && screen.row(rows - 1).is_some_and(is_blank)
}

/// Whether no colour, character set, scrolling region or wrapping mode would change plain lines. The emulator does not
/// tell, so a copy of it is compared with a new one.
pub fn keeps_lines_plain(terminal: &Terminal) -> bool {
    let (cols, rows) = terminal.size();
    let probe = String::from_iter((0..=rows).map(|number| format!("\r\n{number}"))) + &"q".repeat(cols);
    let [copy, new] = [terminal.dump(), String::new()].map(|state| {
        let mut terminal = Terminal::new(cols, rows).expect("the size is another terminal's");
        terminal.feed(format!("{state}\x1b[2J\x1b[H{probe}").as_str());
        terminal
    });
    copy.screen().visible_rows().map(avt::Row::cells).eq(new.screen().visible_rows().map(avt::Row::cells))
}
