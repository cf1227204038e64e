//! A line without its colours and escapes. Those would join a key to the word before it, or part it from its name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

pub struct Plain<'a> {
    pub text: Cow<'a, str>,
    /// Whether more than colours was taken out.
    pub has_decoded: bool,
    /// Where each byte stood in the line. Empty if nothing has moved.
    places: Vec<usize>,
}

impl<'a> Plain<'a> {
    pub fn of(line: &'a str) -> Self {
        static ESCAPE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\x1b\[[\d;:]*[mK]|\\[nrt]|%(?:20|22|3[ADad])").expect("the tests use it"));
        if !line.contains(['\x1b', '\\', '%']) {
            return Self { text: line.into(), has_decoded: false, places: Vec::new() };
        }
        let (mut text, mut places, mut done, mut has_decoded) = (String::new(), Vec::new(), 0, false);
        for escape in ESCAPE.find_iter(line) {
            let meaning = match escape.as_str() {
                "%20" => " ",
                "%22" => "\"",
                "%3A" | "%3a" => ":",
                "%3D" | "%3d" => "=",
                // Two spaces end a value that has no quotes, as the line's end would.
                "\\n" | "\\r" | "\\t" => "  ",
                _ => "",
            };
            has_decoded |= !meaning.is_empty();
            text.extend([&line[done..escape.start()], meaning]);
            places.extend(done..escape.start() + meaning.len());
            done = escape.end();
        }
        places.extend(done..line.len());
        Self { text: (text + &line[done..]).into(), has_decoded, places }
    }

    /// Where a part of the plain text is in the line.
    pub fn place(&self, part: Range<usize>) -> Range<usize> {
        match self.places.get(part.clone()) {
            Some([first, .., last]) => *first..last + 1,
            Some([only]) => *only..only + 1,
            Some([]) => 0..0,
            None => part,
        }
    }
}
