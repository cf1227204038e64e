//! The paths in git's index. Starting `git ls-files` would cost more than all the rest of a decision.

use std::path::Path;

use crate::proof::Checked;

/// Times, ids, mode, size, a SHA-1 and flags.
const FIXED_BYTES: usize = 62;
const MODE_AT: usize = 24;
const HAS_MORE_FLAGS: u8 = 0x40;
const MAX_INDEX_BYTES: u64 = 256 << 20;

/// Calls `each` with the mode and path of every entry.
pub fn read(git_folder: &Path, each: impl FnMut(u32, &[u8])) -> Checked {
    let path = git_folder.join("index");
    let Ok(found) = path.metadata() else { return Ok(()) };
    let bytes = (found.is_file() && found.len() <= MAX_INDEX_BYTES).then(|| std::fs::read(path).ok()).flatten();
    bytes.and_then(|bytes| entries(&bytes, each)).ok_or_else(|| "live cannot read the repository's index".into())
}

fn entries(bytes: &[u8], mut each: impl FnMut(u32, &[u8])) -> Option<()> {
    let number = |bytes: &[u8], at: usize| Some(u32::from_be_bytes(bytes.get(at..at + 4)?.try_into().ok()?));
    let version = number(bytes, 4).filter(|version| bytes.starts_with(b"DIRC") && (2..=4).contains(version))?;
    let (mut rest, mut path) = (bytes.get(12..)?, Vec::new());
    for _ in 0..number(bytes, 8)? {
        let flags = rest.get(FIXED_BYTES - 2..FIXED_BYTES)?;
        let mut at = FIXED_BYTES + if flags[0] & HAS_MORE_FLAGS == 0 { 0 } else { 2 };
        // Version 4 stores how many bytes of the last path to drop, and then the new ending.
        let mut dropped = path.len();
        if version == 4 {
            dropped = usize::from(*rest.get(at)? & 0x7f);
            while *rest.get(at)? & 0x80 != 0 {
                at += 1;
                dropped = dropped.checked_add(1)?.checked_mul(128)? | usize::from(*rest.get(at)? & 0x7f);
            }
            at += 1;
        }
        let ending = std::ffi::CStr::from_bytes_until_nul(rest.get(at..)?).ok()?.to_bytes();
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend_from_slice(ending);
        // Git goes by the stored length, so it must agree.
        (usize::from(u16::from_be_bytes([flags[0] & 0x0f, flags[1]])) == path.len()).then_some(())?;
        each(number(rest, MODE_AT)?, &path);
        let length = at + ending.len() + 1;
        rest = rest.get(if version == 4 { length } else { length.next_multiple_of(8) }..)?;
    }
    // A split index keeps more entries in another file. Git writes this extension among the first.
    let is_split =
        rest.starts_with(b"link") || (rest.starts_with(b"IEOT") && rest.windows(4).any(|name| name == b"link"));
    (!is_split).then_some(())
}
