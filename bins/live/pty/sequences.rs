//! Finding the escape sequences in a command's output, wherever that is cut.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CANCEL: [u8; 2] = [0x18, 0x1a];
/// Room for a title. What is longer, such as an image, is not looked at.
const MAX_BYTES: usize = 1024;

#[derive(Default)]
pub struct Sequences {
    /// The sequence so far, from its `ESC`.
    open: Vec<u8>,
    /// A string has had the first byte of its terminator.
    closing: bool,
}

impl Sequences {
    /// Calls `each` with every sequence that ends in `output`, and the offset of that end. The sequence has no `ESC`,
    /// and no string terminator.
    pub fn scan(&mut self, output: &[u8], mut each: impl FnMut(&[u8], usize)) {
        let mut at = 0;
        while at < output.len() {
            if self.open.is_empty() {
                // `contains` is far quicker than `position` over plain text.
                if !output[at..].contains(&ESC) {
                    return;
                }
                at += output[at..].iter().position(|byte| *byte == ESC).unwrap_or(0);
            }
            at += 1;
            if self.ends_with(output[at - 1]) {
                if self.open.len() < MAX_BYTES {
                    each(&self.open[1..], at);
                }
                self.open.clear();
            }
        }
    }

    /// Takes the next byte, and returns whether it ends the sequence.
    fn ends_with(&mut self, byte: u8) -> bool {
        if std::mem::take(&mut self.closing) {
            if byte == b'\\' {
                return true;
            }
            self.open.truncate(1);
        }
        let was_in_string = self.is_in_string();
        match byte {
            _ if CANCEL.contains(&byte) => self.open.clear(),
            BEL if was_in_string => return true,
            ESC if was_in_string => self.closing = true,
            ESC => {
                self.open.clear();
                self.open.push(ESC);
            }
            ..b' ' => {}
            _ => {
                if self.open.len() < MAX_BYTES {
                    self.open.push(byte);
                }
                return match self.open[1..] {
                    _ if self.is_in_string() => false,
                    [b'['] => false,
                    [b'[', ..] => byte >= b'@',
                    _ => byte >= b'0',
                };
            }
        }
        false
    }

    fn is_in_string(&self) -> bool {
        matches!(self.open.get(1), Some(b']' | b'P' | b'_' | b'^' | b'X'))
    }

    /// The bytes that put another terminal inside the same unfinished sequence.
    pub fn unfinished(&self) -> Vec<u8> {
        // An unknown command swallows the rest of a string whose start is lost.
        let start = if self.open.len() < MAX_BYTES { &self.open[..] } else { b"\x1b]999;" };
        [start, if self.closing { &[ESC] } else { &[] }].concat()
    }
}

/// Whether a terminal would answer the sequence.
pub fn is_query(sequence: &[u8]) -> bool {
    match sequence {
        [b'[', .., b'c' | b'n' | b't'] | [b'[', .., b'$', b'p'] | [b'[', b'>', .., b'q'] | b"[?u" | [b'P', ..] => true,
        [b']', body @ ..] => body.windows(2).any(|pair| pair == b";?"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(output: &[u8], chunk: usize) -> Vec<String> {
        let (mut sequences, mut found) = (Sequences::default(), Vec::new());
        for chunk in output.chunks(chunk) {
            sequences.scan(chunk, |sequence, _| found.push(String::from_utf8_lossy(sequence).into()));
            assert!(sequences.unfinished().len() <= MAX_BYTES);
        }
        found
    }

    #[test]
    fn output_cut_anywhere_gives_the_same_sequences() {
        let image = format!("\x1b_G{}\x1b\\", "A".repeat(3 * MAX_BYTES));
        let output = format!("a\x1b[>1u界\x1b]0;é\x07\x1b(B{image}\x1b]11;?\x1b\\\x1b[3\x18m\x1b]2;cut\x1b[6n\x1b=");
        for chunk in 1..20 {
            assert_eq!(found(output.as_bytes(), chunk), ["[>1u", "]0;é", "(B", "]11;?", "[6n", "="]);
        }
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let noise: Vec<u8> =
                (0..300).map(|_| *random.choice(b"\x1b\x1b[[]P\\\x07\x18><=9;u\xe7").unwrap()).collect();
            assert_eq!(found(&noise, random.usize(1..100)), found(&noise, noise.len()));
        }
    }
}
