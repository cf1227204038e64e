//! Reading lines from another program, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use live_model::text;

/// The longest line, or hook payload, that is read from an agent or a script.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// How many bytes before a [`Tail`]'s offset its fingerprint covers.
const FINGERPRINT_BYTES: u64 = 1024;

/// Reads one line with its line break. A line without one is the last, or not yet finished.
/// A line past the limit is an `InvalidData` error, after which reading goes on with the next.
pub fn read_line(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let line = read_up_to_limit(reader);
    if line.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidData) {
        reader.skip_until(b'\n')?;
    }
    line
}

/// Like [`read_line`], but does not skip the rest of an over-long line, which may never end.
pub fn read_up_to_limit(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
    if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
        let limit = MAX_LINE_BYTES >> 20;
        return Err(io::Error::new(ErrorKind::InvalidData, format!("a line is longer than {limit} MiB")));
    }
    Ok((!line.is_empty()).then_some(line))
}

/// Reads another program's file, such as its settings, without the byte order mark that Windows editors add.
pub fn read_file(path: impl AsRef<Path>) -> io::Result<String> {
    read_file_exactly(path).map(|text| text.strip_prefix('\u{FEFF}').map(Into::into).unwrap_or(text))
}

/// For a file that is written back. The size is bounded because a project's file could be a link to a device.
pub fn read_file_exactly(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_LINE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_LINE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(io::Error::other)
}

/// Follows a JSON Lines file that another program appends to.
#[derive(Clone, Debug)]
pub struct Tail {
    pub path: PathBuf,
    /// Where the next unread line starts.
    pub offset: u64,
    /// A digest of the last bytes read, to notice a file that was truncated and has grown past `offset` again.
    pub fingerprint: Option<String>,
}

impl Tail {
    pub fn new(path: &Path, offset: u64) -> Self {
        Self { path: path.to_owned(), offset, fingerprint: None }
    }

    /// Goes back to the start if the file no longer holds what was read from it, and says whether it did.
    pub fn rewind_if_truncated(&mut self) -> bool {
        let Some(size) = self.path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len()) else {
            return false;
        };
        let differs = |known| File::open(&self.path).and_then(|file| self.digest(&file)).is_ok_and(|now| now != known);
        let truncated = size < self.offset || (size > self.offset && self.fingerprint.as_deref().is_some_and(differs));
        if truncated {
            (self.offset, self.fingerprint) = (0, None);
        }
        truncated
    }

    /// Passes each whole new line to `each`, with the offset at which it starts.
    /// A half-written line waits for the next call; so does a file that does not exist yet.
    /// After an `InvalidData` error for an over-long line, the next call continues behind that line.
    pub fn read(&mut self, each: impl FnMut(u64, &[u8])) -> io::Result<()> {
        let file = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            // Opening a pipe, or reading a device, might never return.
            Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
            Ok(found) if found.len() == self.offset => return Ok(()),
            _ => File::open(&self.path)?,
        };
        let start = self.offset;
        let result = self.read_lines(BufReader::new(&file), each);
        if self.offset != start {
            self.fingerprint = self.digest(&file).ok();
        }
        result
    }

    fn read_lines(&mut self, mut reader: BufReader<&File>, mut each: impl FnMut(u64, &[u8])) -> io::Result<()> {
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

    fn digest(&self, file: &File) -> io::Result<String> {
        let start = self.offset.saturating_sub(FINGERPRINT_BYTES);
        let mut bytes = vec![0; (self.offset - start) as usize];
        file.read_exact_at(&mut bytes, start).map(|()| text::digest(bytes))
    }
}
