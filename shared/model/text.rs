//! Shaping text that came from an agent, a tool or a person.

use std::time::Duration;

/// Tool output beyond this many bytes loses its middle. What is being approved is never shortened.
pub const MAX_RESULT_BYTES: usize = 64 * 1024;

/// Finding the smallest diff can take quadratic time; past this a correct but longer one is used.
const DIFF_DEADLINE: Duration = Duration::from_millis(200);

/// Keeps the start and end of `text`, with a visible mark for what was left out.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(max_bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - max_bytes / 2);
    format!("{}\n[… {} bytes left out by live …]\n{}", &text[..head], tail - head, &text[tail..])
}

/// `text` on one line of at most `max_chars` characters, for titles and summaries.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut line: String = words.by_ref().take(max_chars).collect();
    if words.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// Makes `text` safe to print on a terminal: control, invisible and direction-changing
/// characters become visible names. Line breaks and tabs stay.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    shown
}

fn is_hidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{180E}' | '\u{200B}'..='\u{200F}'
            | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E01EF}')
}

/// A unified diff of one file. `before` is `None` for a new file.
pub fn unified_diff(path: &str, before: Option<&str>, after: &str) -> String {
    similar::TextDiff::configure()
        .timeout(DIFF_DEADLINE)
        .diff_lines(before.unwrap_or_default(), after)
        .unified_diff()
        .header(if before.is_some() { path } else { "/dev/null" }, path)
        .to_string()
}

/// The hunks of a unified diff, with `context` unchanged lines around each change and no file header.
pub fn hunks(before: &str, after: &str, context: usize) -> String {
    let [before, after] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff =
        similar::TextDiff::configure().timeout(DIFF_DEADLINE).newline_terminated(true).diff_slices(&before, &after);
    diff.unified_diff().context_radius(context).to_string()
}

/// Whether `word` is in the space-separated `list`.
pub fn is_listed(list: &str, word: &str) -> bool {
    // Most words are in no list, and a search for the text says so sooner.
    list.contains(word) && list.split_ascii_whitespace().any(|listed| listed == word)
}

/// SHA-256, in hexadecimal.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    format!("{:x}", <sha2::Sha256 as sha2::Digest>::digest(content))
}

/// A globally unique id, for sessions, requests and messages.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The part of an id that people see and type.
pub fn short_id(id: &str) -> &str {
    &id[..id.floor_char_boundary(8)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shorten_cuts_between_characters_and_says_so() {
        assert_eq!(shorten("short", 10), "short");
        assert_eq!(shorten("éééééé", 6), "é\n[… 8 bytes left out by live …]\né");
    }

    #[test]
    fn one_line_joins_and_marks_a_cut() {
        assert_eq!(one_line(" a\n  b ", 3), "a b");
        assert_eq!(one_line("one two", 5), "one …");
    }

    #[test]
    fn visible_names_escapes_and_direction_changes() {
        assert_eq!(visible("a\x1b[2J\u{202E}b\n"), "a<U+001B>[2J<U+202E>b\n");
    }
}
