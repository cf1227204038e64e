//! A command, with the parts that need the answer marked.

use anstyle::Style;
use live_model::event::OpenPart;
use live_model::text;

use super::{BOLD, YELLOW, paint, unpadded};

const MARK: Style = YELLOW.bold().underline();
const MAX_REASONS: usize = 6;

/// The whole command, and below it why each marked part asks.
pub fn marked(command: &str, parts: &[OpenPart]) -> Vec<String> {
    let counted = unpadded(command);
    let offsets: Vec<_> = command.char_indices().map(|(at, _)| at).chain([command.len()]).collect();
    let (mut shown, mut at, mut reasons) = (String::new(), 0, Vec::new());
    for part in parts {
        let range = offsets.get(part.start).zip(offsets.get(part.end)).map(|(start, end)| *start..*end);
        let range = range.filter(|range| at <= range.start && range.start < range.end).unwrap_or(at..at);
        let words = &command[range.clone()];
        shown += &(paint(BOLD, &command[at..range.start]) + &paint(MARK, words));
        at = range.end;
        // Without colours, the reason alone says which part is meant.
        let is_named = part.why.contains('`') || words.is_empty() || words == command.trim();
        let name = if is_named { String::new() } else { format!("`{}`: ", text::one_line(words, 40)) };
        let reason = format!("▸ {name}{}", text::one_line(&part.why, 200));
        if !reasons.contains(&reason) && reasons.len() <= MAX_REASONS {
            reasons.push(reason);
        }
    }
    if let Some(extra) = reasons.get_mut(MAX_REASONS) {
        *extra = "▸ and more".into();
    }
    // Counting blanks moves the text, so the ranges no longer fit it.
    let shown = if counted == command { shown + &paint(BOLD, &command[at..]) } else { paint(BOLD, &counted) };
    [shown].into_iter().chain(reasons.iter().map(|reason| paint(YELLOW, reason))).collect()
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;

    use super::*;

    fn part(start: usize, end: usize) -> OpenPart {
        OpenPart { start, end, why: "it runs the project's code".into() }
    }

    #[test]
    fn a_part_is_marked_by_characters_and_named() {
        let lines = marked("cd é && npm test | tail", &[part(8, 16)]);
        assert_eq!(lines[0], paint(BOLD, "cd é && ") + &paint(MARK, "npm test") + &paint(BOLD, " | tail"));
        assert_eq!(lines[1], paint(YELLOW, "▸ `npm test`: it runs the project's code"));
    }

    #[test]
    fn ranges_that_do_not_fit_hide_nothing() {
        let lines = marked("rm a; rm b", &[part(6, 8), part(0, 7), part(9, 3), part(9, 99)]);
        assert_eq!(strip_str(&lines[0]).to_string(), "rm a; rm b");
    }
}
