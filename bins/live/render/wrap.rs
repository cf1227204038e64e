//! Fitting painted text to a terminal's width.

use unicode_width::UnicodeWidthChar;

/// With less room than this, the terminal's own wrapping reads better.
const MIN_COLUMNS: usize = 16;
const WIDEST_CHARACTER: usize = 3;
const RESET: &str = "\x1b[0m";

/// One painted line as rows of at most `columns`, broken after a space where there is one. Nothing is
/// left out, and each row opens and closes its own style.
pub fn wrap(line: &str, columns: Option<usize>) -> Vec<String> {
    match columns.filter(|columns| *columns >= MIN_COLUMNS) {
        Some(columns) => wrap_hanging(line, columns, ""),
        None => vec![line.into()],
    }
}

/// The same, with each row after the first starting with `lead`, which is plain text.
pub fn wrap_hanging(line: &str, columns: usize, lead: &str) -> Vec<String> {
    let line = line.replace('\t', "    ");
    let later = columns.saturating_sub(lead.chars().count());
    let (mut rows, mut rest, mut style) = (Vec::new(), line.as_str(), String::new());
    loop {
        let (lead, room) = if rows.is_empty() { ("", columns) } else { (lead, later) };
        let (row, after) = rest.split_at(row_end(rest, room.max(WIDEST_CHARACTER), later));
        let row = format!("{lead}{style}{row}");
        style = open_style(&row);
        rows.push(if style.is_empty() { row } else { row + RESET });
        if after.is_empty() {
            return rows;
        }
        rest = after;
    }
}

/// Plain text on one row of at most `columns`, with `…` where it was cut.
pub fn cut(text: &str, columns: usize) -> String {
    let text = live_model::text::visible(text).replace(['\n', '\t'], " ");
    let past = |columns| widths(&text).find(|(.., used)| *used > columns).map(|(at, ..)| at);
    match past(columns).and(past(columns.saturating_sub(1))) {
        Some(end) if columns > 0 => format!("{}…", &text[..end]),
        Some(_) => String::new(),
        None => text,
    }
}

/// Each visible character with its offset, and the columns used up to its end.
fn widths(painted: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut used, mut in_sequence) = (0, false);
    painted.char_indices().filter_map(move |(at, character)| {
        if in_sequence || character == '\x1b' {
            in_sequence = character != 'm';
            return None;
        }
        // Terminals disagree on the width of a mark. Room for it is safer than a row that runs over.
        used += character.width().unwrap_or(1).max(1);
        Some((at, character, used))
    })
}

/// A word is broken only if it would not fit the next row either, and most of this row would stay empty.
fn row_end(painted: &str, columns: usize, next_columns: usize) -> usize {
    let mut last_space = None;
    for (at, character, used) in widths(painted) {
        if used > columns {
            let Some((after, filled)) = last_space else { return at };
            let mut word = widths(&painted[after..]).take_while(|(_, character, _)| *character != ' ');
            return if filled > columns / 2 || word.all(|(.., used)| used <= next_columns) { after } else { at };
        }
        if character == ' ' {
            last_space = Some((at + 1, used));
        }
    }
    painted.len()
}

/// The sequences that are still in force at the end of a row.
fn open_style(row: &str) -> String {
    let since_reset = row.rsplit(RESET).next().unwrap_or(row);
    since_reset.split('\x1b').skip(1).filter_map(|part| Some(format!("\x1b{}m", part.split_once('m')?.0))).collect()
}

#[cfg(test)]
mod tests {
    use super::super::{RED, paint};
    use super::*;

    #[test]
    fn rows_break_at_spaces_and_carry_their_style() {
        let rows = wrap(&format!("plain {}", paint(RED, "some more 界界界界界界界界界")), Some(17));
        assert_eq!(
            rows,
            [format!("plain {}", paint(RED, "some more ")), paint(RED, "界界界界界界界界"), paint(RED, "界")]
        );
        assert_eq!(wrap("cat src/components/a", Some(17)), ["cat ", "src/components/a"]);
        assert_eq!([cut("one two", 7), cut("one 界界", 7), cut("a", 0)], ["one two", "one 界…", ""]);
    }
}
