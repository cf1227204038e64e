//! Reading lines from another program, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;

/// The longest line, or hook payload, that is read from an agent or a script.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// Reads one line with its line break. A line without one is the last, or not yet finished.
/// A line past the limit is an `InvalidData` error, after which reading goes on with the next.
pub fn read_line(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let line = read_up_to_limit(reader);
    if line.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidData) {
        reader.skip_until(b'\n')?;
    }
    line
}

/// The same, but the error comes at once, and the rest of the line, which may never end, is left unread.
pub fn read_up_to_limit(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
    if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
        let limit = MAX_LINE_BYTES >> 20;
        return Err(io::Error::new(ErrorKind::InvalidData, format!("a line is longer than {limit} MiB")));
    }
    Ok((!line.is_empty()).then_some(line))
}

/// Reads another program's file, such as its settings. In a project that could be a link to a device.
pub fn read_file(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_LINE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_LINE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(io::Error::other)
}

/// Parses an agent's JSON. Half a surrogate pair, which JavaScript writes where it has cut an emoji, becomes U+FFFD.
pub fn parse(json: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(json).or_else(|_| serde_json::from_slice(&without_lone_surrogates(json)))
}

fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    const ESCAPE_BYTES: usize = r"\ufffd".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (json.to_vec(), 0);
    while let Some(backslash) = json.get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += backslash;
        match (unit_at(at), unit_at(at + ESCAPE_BYTES)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += ESCAPE_BYTES,
            (Some(0xD800..0xE000), _) => mended[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

/// Follows a JSON Lines file that another program appends to.
#[derive(Clone, Debug)]
pub struct Tail {
    pub path: PathBuf,
    /// Where the next unread line starts.
    pub offset: u64,
}

impl Tail {
    pub fn new(path: &Path, offset: u64) -> Self {
        Self { path: path.to_owned(), offset }
    }

    /// Passes each whole new line to `each`, with the offset at which it starts.
    /// A half-written line waits for the next call; so does a file that does not exist yet.
    pub fn read(&mut self, mut each: impl FnMut(u64, &[u8])) -> io::Result<()> {
        let mut reader = match self.path.metadata().map(|found| found.is_file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            // Opening a pipe, or reading a device, might never return.
            Ok(false) => return Err(io::Error::other("it is not a regular file")),
            _ => BufReader::new(File::open(&self.path)?),
        };
        reader.seek(SeekFrom::Start(self.offset))?;
        loop {
            match read_line(&mut reader) {
                Ok(Some(line)) if line.ends_with(b"\n") => {
                    each(self.offset, &line);
                    self.offset += line.len() as u64;
                }
                Ok(_) => return Ok(()),
                Err(error) => {
                    self.offset = reader.stream_position()?;
                    return Err(error);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_string_of_javascript_is_read_as_a_browser_would_show_it() {
        let units = [0xD83D, 0xDE42, 0xE9, b'\\'.into(), b'u'.into(), b'd'.into(), b'8'.into()];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let string = Vec::from_iter((0..random.usize(..12)).map(|_| random.choice(units).unwrap()));
            let escaped = string.iter().map(|unit: &u16| match u8::try_from(*unit) {
                Ok(ascii @ ..128) => ascii.escape_ascii().to_string(),
                _ => format!("\\u{unit:04x}"),
            });
            let json = format!("\"{}\"", String::from_iter(escaped));
            assert_eq!(parse(json.as_bytes()).unwrap(), String::from_utf16_lossy(&string), "{json}");
            assert!(parse(&json.as_bytes()[..random.usize(..json.len())]).is_err());
        }
    }
}
