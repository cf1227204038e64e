//! Finding terminal queries and kitty keyboard flags in a command's output. The emulator tracks neither.

use live_terminal::keys;

const ESC: u8 = 0x1b;
/// Terminals forget the oldest entries of a stack that is deeper than about this.
const MAX_DEPTH: usize = 16;
/// Every sequence that is looked for is shorter.
const MAX_SEQUENCE_BYTES: usize = 64;

#[derive(Default)]
pub struct Scanner {
    /// The stack of the kitty keyboard protocol's flags.
    flags: Vec<u32>,
    unfinished: Vec<u8>,
}

impl Scanner {
    /// Scans output, and returns whether it contains a query to the terminal.
    pub fn scan(&mut self, output: &[u8]) -> bool {
        if self.unfinished.is_empty() && !output.contains(&ESC) {
            return false;
        }
        let bytes = [&std::mem::take(&mut self.unfinished), output].concat();
        let mut asks = false;
        for start in (0..bytes.len()).filter(|at| bytes[*at] == ESC) {
            let rest = &bytes[start..bytes.len().min(start + MAX_SEQUENCE_BYTES)];
            match keys::token_length(rest) {
                Some(length) => asks |= self.note(&rest[1..length]),
                None if rest.len() < MAX_SEQUENCE_BYTES && self.unfinished.is_empty() => self.unfinished = rest.into(),
                None => {}
            }
        }
        asks
    }

    fn note(&mut self, sequence: &[u8]) -> bool {
        let number = |digits: &[u8]| String::from_utf8_lossy(digits).split(';').next()?.parse::<u32>().ok();
        match sequence {
            [b'[', b'>', flags @ .., b'u'] => {
                self.flags.drain(..self.flags.len().saturating_sub(MAX_DEPTH));
                self.flags.push(number(flags).unwrap_or(0));
            }
            [b'[', b'<', count @ .., b'u'] => {
                self.flags.truncate(self.flags.len().saturating_sub(number(count).unwrap_or(1) as usize));
            }
            [b'[', b'=', flags @ .., b'u'] => {
                self.flags.pop();
                self.flags.push(number(flags).unwrap_or(0));
            }
            [b'[', .., b'c' | b'n' | b't'] | [b'[', .., b'$', b'p'] | [b'[', b'>', .., b'q'] | b"[?u" => return true,
            [b']', body @ ..] => return body.windows(2).any(|pair| pair == b";?"),
            [b'P', ..] => return true,
            _ => {}
        }
        false
    }

    pub fn keyboard_flags(&self) -> Option<u32> {
        self.flags.last().copied().filter(|flags| *flags != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_cut_anywhere_tells_the_same_and_noise_stays_bounded() {
        let pieces = ["\x1b[>1u", "\x1b[>5u", "\x1b[<u", "\x1b[=3;1u", "\x1b[6n", "\x1b]0;é\x07", "\x1b[31m", "界"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let output: String = (0..random.usize(..8)).map(|_| random.choice(pieces).unwrap()).collect();
            let (mut whole, mut cut) = (Scanner::default(), Scanner::default());
            assert_eq!(whole.scan(output.as_bytes()), output.contains("6n"));
            let queries = output.as_bytes().chunks(random.usize(1..9)).filter(|chunk| cut.scan(chunk)).count();
            assert_eq!((queries > 0, &cut.flags), (output.contains("6n"), &whole.flags), "{output:?}");

            let noise: Vec<u8> = (0..300).map(|_| *random.choice(b"\x1b\x1b[[]P><=9;u\xe7").unwrap()).collect();
            noise.chunks(random.usize(1..100)).for_each(|chunk| _ = cut.scan(chunk));
            assert!(cut.unfinished.len() < MAX_SEQUENCE_BYTES && cut.flags.len() <= MAX_DEPTH + 1);
        }
    }
}
