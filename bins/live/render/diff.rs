//! A file's diff for reading: each changed line beside its new form, with the changed words marked.

use std::ops::Range;

use anstyle::Style;
use similar::{Algorithm, DiffTag};

use super::{CYAN, GREEN, PLAIN, RED, paint};

/// How many lines ahead a removed line's new form is looked for.
const LOOKAHEAD: usize = 8;
/// Comparing words takes quadratic time. Past these limits, only a line's common start and end are found.
const MAX_WORDS: usize = 200;
const MAX_COMPARISONS: usize = 3000;

/// What a line of a unified diff is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffLine {
    Added,
    Removed,
    Hunk,
    Context,
}

/// The lines of one file's diff, without the header that repeats its name.
pub fn diff_lines(diff: &str) -> impl Iterator<Item = (DiffLine, &str)> {
    // Only a `---`/`+++` pair before a hunk is a header: `--- x` is also how the removal of `-- x` looks.
    let start: Vec<&str> = diff.splitn(3, '\n').collect();
    let body = match start[..] {
        [old, new, rest] if old.starts_with("--- ") && new.starts_with("+++ ") && rest.starts_with("@@") => rest,
        _ => diff,
    };
    body.split_terminator('\n').map(|line| match line.as_bytes().first() {
        Some(b'+') => (DiffLine::Added, line),
        Some(b'-') => (DiffLine::Removed, line),
        Some(b'@') => (DiffLine::Hunk, line),
        _ => (DiffLine::Context, line),
    })
}

/// How many lines a change adds and removes.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub added: usize,
    pub removed: usize,
}

impl Counts {
    pub fn of(diff: &str) -> Self {
        let count = |wanted| diff_lines(diff).filter(|(kind, _)| *kind == wanted).count();
        Self { added: count(DiffLine::Added), removed: count(DiffLine::Removed) }
    }

    /// Such as ` +3 −1`, to follow a name. Empty if no line changes.
    pub fn suffix(self) -> String {
        let part = |sign, count| if count == 0 { String::new() } else { format!(" {sign}{count}") };
        part('+', self.added) + &part('−', self.removed)
    }
}

/// One file's unified diff, coloured. Removed lines keep their order, and so do added ones.
pub fn diff(diff: &str) -> String {
    let (mut rows, mut comparisons) = (Vec::new(), 0);
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (kind, line) in diff_lines(diff) {
        match kind {
            DiffLine::Removed => removed.push(Changed::new(line)),
            DiffLine::Added => added.push(Changed::new(line)),
            _ if line.starts_with('\\')
                && let Some(last @ Changed { note: None, .. }) = added.last_mut().or(removed.last_mut()) =>
            {
                last.note = Some(line);
            }
            _ => {
                pair(&std::mem::take(&mut removed), &std::mem::take(&mut added), &mut comparisons, &mut rows);
                rows.push(paint(if kind == DiffLine::Hunk { CYAN } else { PLAIN }, line));
            }
        }
    }
    pair(&removed, &added, &mut comparisons, &mut rows);
    rows.join("\n")
}

/// A removed or added line.
struct Changed<'a> {
    sign: &'a str,
    text: &'a str,
    /// The `\ No newline at end of file` that follows it.
    note: Option<&'a str>,
}

/// Byte ranges of a line's text, in order.
type Marks = Vec<Range<usize>>;

impl<'a> Changed<'a> {
    fn new(line: &'a str) -> Self {
        Self { sign: &line[..1], text: &line[1..], note: None }
    }

    fn painted(&self, marks: &[Range<usize>]) -> String {
        let style: Style = if self.sign == "+" { GREEN } else { RED };
        let (mut shown, mut plain, mut at) = (String::new(), self.sign.to_owned(), 0);
        for mark in marks {
            shown += &paint(style, &(std::mem::take(&mut plain) + &self.text[at..mark.start]));
            shown += &paint(style.invert(), &self.text[mark.clone()]);
            at = mark.end;
        }
        shown += &paint(style, &(plain + &self.text[at..]));
        self.note.iter().fold(shown, |shown, note| shown + "\n" + &paint(PLAIN, note))
    }
}

/// Adds the rows of one run of changes. Lines with no counterpart stay in blocks, the removed ones first.
fn pair(removed: &[Changed], added: &[Changed], comparisons: &mut usize, rows: &mut Vec<String>) {
    let unmarked = |line: &Changed| line.painted(&[]);
    let (mut old_shown, mut new_shown) = (0, 0);
    for (old_at, old) in removed.iter().enumerate() {
        // After a long block that was rewritten, the counterpart is as far on as this line is.
        let level = new_shown + old_at - old_shown;
        let candidates = (new_shown..new_shown + LOOKAHEAD).chain((level >= new_shown + LOOKAHEAD).then_some(level));
        let mut candidates = candidates.take_while(|new_at| *new_at < added.len());
        let found = candidates.find_map(|new_at| {
            *comparisons += 1;
            Some((new_at, changed_words(old.text, added[new_at].text, *comparisons <= MAX_COMPARISONS)?))
        });
        if let Some((new_at, [old_marks, new_marks])) = found {
            rows.extend(removed[old_shown..old_at].iter().chain(&added[new_shown..new_at]).map(unmarked));
            rows.extend([old.painted(&old_marks), added[new_at].painted(&new_marks)]);
            (old_shown, new_shown) = (old_at + 1, new_at + 1);
        }
    }
    rows.extend(removed[old_shown..].iter().chain(&added[new_shown..]).map(unmarked));
}

/// What differs in each of two lines, if at least half of their text is the same.
fn changed_words(old: &str, new: &str, thorough: bool) -> Option<[Marks; 2]> {
    let (old_words, new_words) = (words(old), words(new));
    let changes: Vec<[Range<usize>; 2]> = if thorough && old_words.len().max(new_words.len()) <= MAX_WORDS {
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
        steps
            .iter()
            .filter(|step| step.tag() != DiffTag::Equal)
            .map(|step| [step.old_range(), step.new_range()])
            .collect()
    } else {
        let start = old_words.iter().zip(&new_words).take_while(|(a, b)| a == b).count();
        let ends = old_words[start..].iter().rev().zip(new_words[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        vec![[start..old_words.len() - end, start..new_words.len() - end]]
    };
    let marks = [(0, &old_words), (1, &new_words)].map(|(side, words)| {
        let offset = |word: usize| words[..word].iter().map(|word| word.len()).sum();
        let ranges = changes.iter().map(|change| offset(change[side].start)..offset(change[side].end));
        ranges.filter(|range| !range.is_empty()).collect::<Marks>()
    });
    let weight = |text: &str| text.bytes().filter(|byte| !byte.is_ascii_whitespace()).count();
    let marked = |text: &str, marks: &Marks| marks.iter().map(|mark| weight(&text[mark.clone()])).sum::<usize>();
    let is_alike = 2 * (marked(old, &marks[0]) + marked(new, &marks[1])) <= weight(old) + weight(new);
    // In `a = first`, the one word that changes can be most of the line.
    let is_one_word =
        matches!(&changes[..], [[a, b]] if a.len() == 1 && b.len() == 1) && marked(old, &marks[0]) < weight(old);
    (is_alike || is_one_word).then_some(marks)
}

/// Runs of letters and digits, runs of blanks, and each other character alone.
fn words(line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut words, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let continues = |c: char| (is_word(first) && is_word(c)) || (first.is_whitespace() && c.is_whitespace());
        let end = rest.find(|c| !continues(c)).unwrap_or(rest.len()).max(first.len_utf8());
        words.push(&rest[..end]);
        rest = &rest[end..];
    }
    words
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use live_model::text::unified_diff;

    use super::*;

    fn shown(before: &str, after: &str) -> String {
        diff(&unified_diff("a", Some(before), after))
    }

    #[test]
    fn a_removed_comment_is_not_taken_for_a_header() {
        let diff = unified_diff("a.sql", Some("-- old\n"), "++ new\n");
        let kinds: Vec<_> = diff_lines(&diff).map(|(kind, _)| kind).collect();
        assert_eq!(kinds, [DiffLine::Hunk, DiffLine::Removed, DiffLine::Added]);
    }

    #[test]
    fn a_renamed_word_is_marked_in_pairs_however_many_lines_have_it() {
        let lines = |word: &str| (0..4000).map(|n| format!("total += {word}[{n}];\n")).collect::<String>();
        let shown = shown(&lines("price"), &lines("cost"));
        let rows: Vec<_> = shown.lines().skip(1).collect();
        for (n, pair) in rows.chunks(2).enumerate() {
            let row = |style: Style, sign, word| {
                paint(style, &format!("{sign}total += "))
                    + &paint(style.invert(), word)
                    + &paint(style, &format!("[{n}];"))
            };
            assert_eq!(pair, [row(RED, '-', "price"), row(GREEN, '+', "cost")]);
        }
    }

    #[test]
    fn lines_with_no_counterpart_stay_in_blocks() {
        let shown = shown("one\ntwo\nlet sum = a + b", "// Adds them.\nlet sum = a + c");
        let note = "\\ No newline at end of file";
        assert_eq!(
            strip_str(&shown).to_string(),
            format!("@@ -1,3 +1,2 @@\n-one\n-two\n+// Adds them.\n-let sum = a + b\n{note}\n+let sum = a + c\n{note}")
        );
    }

    #[test]
    fn pairing_loses_no_line_and_keeps_each_sides_order() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text = || -> String {
            (0..random.usize(..60))
                .flat_map(|_| random.choice(["a", "é界", " ", "(", "\t", "-", "\\", "\n", "\n"]))
                .collect()
        };
        for _ in 0..500 {
            let plain = unified_diff("a", Some(&text()), &text());
            let paired = diff(&plain).replace('\t', " ");
            let (plain, paired) = (plain.replace('\t', " "), strip_str(&paired).to_string());
            for other in [DiffLine::Added, DiffLine::Removed] {
                let side = |diff| diff_lines(diff).filter(|(kind, line)| *kind != other && !line.starts_with('\\'));
                assert!(side(&plain).eq(side(&paired)), "{plain}\n{paired}");
            }
        }
    }
}
