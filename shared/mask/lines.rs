//! Finding secrets in text, line by line. One may have been wrapped, coloured or cut short.

use std::ops::Range;

use super::columns::Columns;
use super::credentials::Quoted;
use super::environment::Known;
use super::flags::Flags;
use super::named::Named;
use super::plain::Plain;
use super::{patterns, random};

pub const MASK: &str = "[masked]";
/// A wrapped secret is followed back this far.
const MAX_CARRY_BYTES: usize = 4096;
/// A shorter word at a line's end is not taken for the start of a random token that goes on below.
const MIN_WRAPPED_BYTES: usize = 16;
/// A private key has this many lines with no key material in a row: two headers and a blank.
const KEY_GRACE_LINES: u8 = 4;
const FULL_KEY_LINE: usize = 64;
const QR_CELLS: [char; 4] = [' ', '▀', '▄', '█'];
const MIN_QR_CELLS: usize = 12;
/// What [`live_model::call::marked_lines`] puts between the lines of a command, in summaries and alerts.
const MARKED_BREAK: &str = " ⏎ ";
/// How the line ends that [`live_model::text::shorten`] puts in place of a text's middle.
const LEFT_OUT: &str = "bytes left out by live …]";

/// Masks line after line, remembering what the earlier ones began.
#[derive(Default)]
pub struct Lines {
    /// The word that the last line ended with.
    carry: String,
    /// Above zero inside a private key.
    key_grace: u8,
    after_key_material: bool,
    /// How many lines have been read.
    count: usize,
    named: Named,
    flags: Flags,
    columns: Columns,
    quoted: Quoted,
}

impl Lines {
    pub fn text(&mut self, text: &str, known: &Known) -> String {
        let parts = text.split('\n').flat_map(|line| {
            let breaks = std::iter::once("\n").chain(std::iter::repeat(MARKED_BREAK));
            breaks.zip(line.split(MARKED_BREAK))
        });
        let ((breaks, lines), first): ((Vec<_>, Vec<_>), _) = (parts.unzip(), self.count);
        let is_gap = |index: Option<usize>| lines.get(index?).filter(|line| line.ends_with(LEFT_OUT));
        let mut found = vec![Vec::new(); lines.len()];
        for (index, line) in lines.iter().enumerate() {
            let plain = Plain::of(line.trim_end());
            for (number, secret) in self.named.find(self.count, &plain.text) {
                match number.checked_sub(first) {
                    Some(earlier) if earlier < index => found[earlier].push(Plain::of(lines[earlier]).place(secret)),
                    Some(_) => found[index].push(plain.place(secret)),
                    // That row has been sent.
                    None => {}
                }
            }
            self.count += 1;
            let secrets = &mut found[index];
            secrets.extend(self.secrets(line, &plain, known));
            // A word that the gap has cut may be either end of a secret, and no longer looks like one.
            secrets.extend(is_gap(index.checked_sub(1)).map(|_| 0..line.len() - line.trim_start_matches(in_key).len()));
            secrets.extend(is_gap(Some(index + 1)).map(|_| line.trim_end_matches(in_key).len()..line.len()));
            secrets.extend(is_gap(Some(index + 1)).and_then(|_| known.cut_short(line)).map(|start| start..line.len()));
        }
        let covered = lines.iter().zip(found).map(|(line, secrets)| cover(line, secrets));
        breaks.into_iter().zip(covered).flat_map(|(before, line)| [before.to_owned(), line]).skip(1).collect()
    }

    /// Where the secrets are in a line that has no others around it. The ranges may overlap.
    pub fn alone(line: &str, known: &Known) -> Vec<Range<usize>> {
        let mut secrets = unnamed(line, known);
        secrets.extend(Named::default().find(0, line).into_iter().map(|(_, secret)| secret));
        secrets.extend(Flags::default().find(line));
        secrets
    }

    fn secrets(&mut self, line: &str, plain: &Plain, known: &Known) -> Vec<Range<usize>> {
        let mut secrets = unnamed(&plain.text, known);
        secrets.extend(self.flags.find(&plain.text).into_iter().chain(self.quoted.find(&plain.text)));
        secrets.extend(self.columns.find(&plain.text));
        secrets = secrets.into_iter().map(|secret| plain.place(secret)).collect();
        // What looked like an escape may be part of a secret.
        if plain.has_decoded {
            secrets.extend(Self::alone(line.trim_end(), known));
        }
        let material = key_material(line, self.after_key_material);
        self.after_key_material = material.as_ref().is_some_and(|found| found.len() >= FULL_KEY_LINE - 1);
        secrets.extend([self.private_key(line), self.wrapped_rest(line, known), material].into_iter().flatten());
        secrets.extend(qr_rows(line));
        secrets
    }

    /// The part of a line that lies between the BEGIN and END marks of a private key.
    fn private_key(&mut self, line: &str) -> Option<Range<usize>> {
        let marks = || line.match_indices("PRIVATE KEY").map(|(at, _)| at);
        let opening = |at: usize, word: &str| {
            let near = line.floor_char_boundary(at.saturating_sub(24));
            line[near..at].rfind(word).map(|found| near + found)
        };
        let begin = marks().find(|&at| opening(at, "BEGIN ").is_some());
        let end = marks().last().and_then(|at| opening(at, "END "));
        let start = match begin {
            Some(at) if self.key_grace == 0 => {
                line.len()
                    - line[at..]
                        .trim_start_matches(|c: char| c.is_ascii_uppercase() || c == ' ')
                        .trim_start_matches('-')
                        .len()
            }
            None if self.key_grace == 0 => return None,
            // What comes before is a diff's sign, or a frame.
            _ => line.find(|c: char| c.is_ascii_alphanumeric() || c == '/').unwrap_or(line.len()),
        };
        self.key_grace = match end {
            Some(_) => 0,
            None if begin.is_some() || base64_runs(line).any(|run| run.len() >= 16) => KEY_GRACE_LINES,
            None => self.key_grace - 1,
        };
        Some(start..end.map_or(line.len(), |at| line[..at].trim_end_matches('-').len()))
    }

    /// The start of a line, if it goes on with a secret that the line before began.
    fn wrapped_rest(&mut self, line: &str, known: &Known) -> Option<Range<usize>> {
        let is_edge = |c: char| c.is_whitespace() || c == '│';
        let words = line.trim_matches(is_edge);
        let indent = line.len() - line.trim_start_matches(is_edge).len();
        let first = words.split(is_edge).next().unwrap_or_default();
        let carried = self.carry.len();
        self.carry.push_str(first);
        // An ordinary word after a secret is more likely the next line than the secret's end.
        let random = first.len() >= 16 || first.chars().skip(1).any(|c| c.is_ascii_digit() || c.is_ascii_uppercase());
        let mut joined = if random && carried > 0 { patterns::find(&self.carry) } else { Vec::new() };
        joined.extend(known.find(&self.carry));
        if carried >= MIN_WRAPPED_BYTES
            && first.len() < carried
            && !first.starts_with(['+', '-'])
            && random::is_odd(first)
        {
            joined.extend(random::find(&self.carry));
        }
        let rest = joined.iter().filter(|secret| secret.start < carried && secret.end > carried);
        let rest = rest.map(|secret| secret.end - carried).max().map(|length| indent..indent + length);
        // Only a line that is all one word can be the middle of a secret.
        if rest.is_none() || first.len() < words.len() || self.carry.len() > MAX_CARRY_BYTES {
            let last = words.rsplit(is_edge).next().unwrap_or_default();
            self.carry = last[last.ceil_char_boundary(last.len().saturating_sub(MAX_CARRY_BYTES))..].to_owned();
        }
        // `NAME=…` starts something new.
        rest.filter(|_| !first.trim_end_matches('=').contains('='))
    }
}

/// The secrets that need no name or flag beside them.
fn unnamed(line: &str, known: &Known) -> Vec<Range<usize>> {
    let mut secrets = [patterns::find(line), random::find(line), known.find(line)].concat();
    secrets.extend(line.match_indices('…').filter_map(|(cut, _)| Some(known.cut_short(&line[..cut])?..cut)));
    secrets
}

/// `text` with a mask in place of these parts. They may overlap.
fn cover(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::new(), 0);
    for secret in secrets.into_iter().filter(|secret| !secret.is_empty()) {
        if secret.start > done || masked.is_empty() {
            masked.extend([&text[done..secret.start], MASK]);
        }
        done = done.max(secret.end);
    }
    masked + &text[done..]
}

fn in_key(character: char) -> bool {
    character.is_ascii_alphanumeric() || "+/=_-.~".contains(character)
}

fn base64_runs(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c))
}

/// A line of a PEM or OpenSSH key, for when its BEGIN mark is out of sight, as in `tail` or a diff.
/// Only its last line is short, and that follows a full one.
fn key_material(line: &str, after_full_line: bool) -> Option<Range<usize>> {
    let line = line.trim_end();
    let run = base64_runs(line).last()?;
    let before = &line[..line.len() - run.len()];
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    let random = capitals >= run.len() / 6 && run.bytes().any(|byte| byte.is_ascii_lowercase());
    let alone = !before.contains(|c: char| c.is_ascii_alphabetic());
    let is_last = after_full_line && !run.is_empty() && run.trim_start_matches('+').len() % 4 == 0;
    (alone && (is_last || random && (FULL_KEY_LINE..=77).contains(&run.len())))
        .then(|| before.len() + usize::from(run.starts_with('+'))..line.len())
}

/// Rows of a QR code, which may hold a pairing code. Bars and rules are drawn with fewer kinds of cell.
fn qr_rows(line: &str) -> Vec<Range<usize>> {
    let mut offset = 0;
    let runs = line.split_inclusive(|c| !QR_CELLS.contains(&c)).filter_map(|piece| {
        let (start, run) = (offset, piece.trim_end_matches(|c| !QR_CELLS.contains(&c)));
        offset += piece.len();
        let is_code = run.chars().count() >= MIN_QR_CELLS
            && QR_CELLS.iter().filter(|&&cell| run.trim().contains(cell)).count() >= 3;
        is_code.then(|| start..start + run.len())
    });
    if line.is_ascii() { Vec::new() } else { runs.collect() }
}
