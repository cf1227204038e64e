//! Counting long runs of blanks, which would push the rest of a request out of sight.

/// The page's `text/padding.js` has the same limits.
const MAX_BLANK_LINES: usize = 2;
const MAX_SPACES: usize = 32;
/// A tab counts as this many spaces.
const TAB: usize = 4;

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t')
}

/// `text` with each long run of blank lines or spaces replaced by its size, as in `<40 blank lines>`.
pub fn unpadded(text: &str) -> String {
    let is_empty = |line: &str| line.chars().all(is_blank);
    let lines: Vec<_> = text.split('\n').collect();
    let runs = lines.chunk_by(|a, b| is_empty(a) && is_empty(b)).map(|run| match run.len() {
        count if count > MAX_BLANK_LINES => format!("<{count} blank lines>"),
        _ => run.iter().map(|line| count_spaces(line)).collect::<Vec<_>>().join("\n"),
    });
    runs.collect::<Vec<_>>().join("\n")
}

fn count_spaces(line: &str) -> String {
    let (mut shown, mut rest) = (String::new(), line);
    while let Some(start) = rest.find(is_blank) {
        let after = rest[start..].trim_start_matches(is_blank);
        let run = &rest[start..rest.len() - after.len()];
        shown += &rest[..start];
        if run.len() + run.matches('\t').count() * (TAB - 1) > MAX_SPACES {
            shown += &format!(" <{} blanks> ", run.len());
        } else {
            shown += run;
        }
        rest = after;
    }
    shown + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_runs_are_counted() {
        let ordinary = "def a():\n        pass\n\n\ndef b():\n\tpass\n";
        assert_eq!(unpadded(ordinary), ordinary);
        assert_eq!(unpadded(&format!("a\n{}b", " \t\n".repeat(40))), "a\n<40 blank lines>\nb");
        assert_eq!(unpadded(&format!("é{}; b", " ".repeat(900))), "é <900 blanks> ; b");
    }
}
