//! Taking one change out of a file that has been edited since.

use std::ops::Range;
use std::time::{Duration, Instant};

use live_model::changes::is_binary;
use similar::{Algorithm, DiffTag};

/// Past this a diff is coarser, which can only cause more collisions.
const DIFF_TIME: Duration = Duration::from_secs(2);

pub struct Merged {
    pub content: Vec<u8>,
    /// Where both edited the same lines, `content` has the later edit.
    pub has_collision: bool,
}

/// Replaces a range of the base's lines.
#[derive(PartialEq)]
struct Edit<'a> {
    lines: Range<usize>,
    with: Vec<&'a [u8]>,
}

impl Edit<'_> {
    /// Unlike in git, edits of neighbouring lines do not collide. Two insertions at one place do.
    fn collides(&self, other: &Self) -> bool {
        self.lines == other.lines || (self.lines.start < other.lines.end && other.lines.start < self.lines.end)
    }
}

/// Reverses the change from `old` to `new` in `later`, which was made from `new`.
pub fn reverse(old: &[u8], new: &[u8], later: &[u8]) -> Merged {
    let collision = || Merged { content: later.to_vec(), has_collision: true };
    if [old, new, later].into_iter().any(is_binary) {
        return collision();
    }
    let base = lines(new);
    let (mut reversals, mut all) = (edits(&base, old), edits(&base, later));
    let mut has_collision = false;
    reversals.retain(|reversal| {
        let from = all.partition_point(|kept| kept.lines.end < reversal.lines.start);
        let mut near = all[from..].iter().take_while(|kept| kept.lines.start <= reversal.lines.end);
        let Some(kept) = near.find(|kept| kept.collides(reversal)) else { return true };
        has_collision |= kept != reversal;
        false
    });
    all.extend(reversals);
    all.sort_by_key(|edit| (edit.lines.start, edit.lines.end));
    let (mut merged, mut next) = (Vec::<&[u8]>::new(), 0);
    for edit in &all {
        merged.extend(&base[next..edit.lines.start]);
        merged.extend(&edit.with);
        next = edit.lines.end;
    }
    merged.extend(&base[next..]);
    // A last line with no line break would be joined to the lines that were added after it.
    if merged.iter().rev().skip(1).any(|line| !line.ends_with(b"\n")) {
        return collision();
    }
    Merged { content: merged.concat(), has_collision }
}

fn lines(content: &[u8]) -> Vec<&[u8]> {
    content.split_inclusive(|byte| *byte == b'\n').collect()
}

fn edits<'a>(base: &[&'a [u8]], content: &'a [u8]) -> Vec<Edit<'a>> {
    let target = lines(content);
    let deadline = Some(Instant::now() + DIFF_TIME);
    // Counted here, since the position that an operation gives for the side that it does not touch is unreliable.
    let (mut edits, mut at) = (Vec::<Edit>::new(), 0);
    for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, base, &target, deadline) {
        let (tag, old, new) = operation.as_tag_tuple();
        let lines = at..at + old.len();
        at = lines.end;
        let with = if new.is_empty() { &[] } else { &target[new] };
        match edits.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.lines.end == lines.start => {
                last.lines.end = lines.end;
                last.with.extend(with);
            }
            _ => edits.push(Edit { lines, with: with.to_vec() }),
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character stands for a line.
    fn reversed(old: &str, new: &str, later: &str) -> Option<String> {
        let [old, new, later] =
            [old, new, later].map(|text| text.bytes().flat_map(|line| [line, b'\n']).collect::<Vec<_>>());
        let merged = reverse(&old, &new, &later);
        (!merged.has_collision).then(|| String::from_utf8(merged.content).unwrap().replace('\n', ""))
    }

    #[test]
    fn later_edits_stay_unless_they_are_in_the_same_lines() {
        for (old, new, later, expected) in [
            ("abcde", "Abcde", "AbcdE", Some("abcdE")),
            ("abc", "Abc", "ABc", Some("aBc")),
            ("a", "aX", "aXP", Some("aP")),
            ("abc", "ac", "Pac", Some("Pabc")),
            ("abc", "aBc", "abcP", Some("abcP")),
            ("abc", "aBc", "aPc", None),
            ("abc", "ac", "aPc", None),
            ("ad", "aXYd", "aXPYd", None),
            ("abc", "aBc", "ac", None),
        ] {
            assert_eq!(reversed(old, new, later).as_deref(), expected, "{old} {new} {later}");
        }
    }

    #[test]
    fn a_change_is_reversed_exactly_in_every_short_file() {
        let texts = (1..128_u32).map(|bits| format!("{bits:b}")[1..].to_owned());
        for (old, new) in texts.clone().flat_map(|old| texts.clone().map(move |new| (old.clone(), new))) {
            assert_eq!(reversed(&old, &new, &new), Some(old.clone()));
            assert_eq!(reversed(&new, &new, &old), Some(old));
        }
    }

    #[test]
    fn lines_are_never_joined_and_binary_files_never_merged() {
        assert!(reverse(b"a", b"a\nX\n", b"a\nX\nP\n").has_collision);
        assert!(reverse(b"\0\na\nb\n", b"\0\nA\nb\n", b"\0\nA\nb\nP\n").has_collision);
    }
}
