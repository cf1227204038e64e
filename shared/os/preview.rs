//! Reading a file that an edit is about to change, to show the change in its context.

use std::path::Path;

use live_model::text;

/// A larger file's edit is shown without the lines around it.
pub const MAX_PREVIEW_BYTES: u64 = 8 << 20;

/// The diff that replacing `old` with `new` would make in a file: once, or `everywhere`.
pub fn replacement_diff(cwd: &Path, path: &str, old: &str, new: &str, everywhere: bool) -> String {
    let stays_small = |before: &str| before.matches(old).count() * new.len() <= MAX_PREVIEW_BYTES as usize;
    let before = preview_file(&cwd.join(path))
        .filter(|before| !old.is_empty() && before.contains(old) && (!everywhere || stays_small(before)));
    let after = before.as_ref().map(|before| before.replacen(old, new, if everywhere { usize::MAX } else { 1 }));
    text::unified_diff(path, before.as_deref().or(Some(old)), after.as_deref().unwrap_or(new))
}

/// What a file that is about to change holds now, if it is text and not too large to show.
pub fn preview_file(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_PREVIEW_BYTES)?;
    std::fs::read_to_string(path).ok()
}
