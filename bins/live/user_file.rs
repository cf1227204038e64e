//! Writing a file that belongs to the user, such as an agent's settings.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};
use live_os::home::{self, TEMP_PREFIX};
use live_os::paths;

/// Replaces the content in one step, and keeps the file's links, mode and owner. A new file is private.
pub fn write(path: &Path, content: &str) -> Result<()> {
    let path = paths::resolve(&std::path::absolute(path)?, ".");
    // Opening it first refuses a read-only file, which a rename would replace regardless.
    let mut old = match OpenOptions::new().write(true).open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return home::replace_file(&path, content.as_bytes()),
        old => old?,
    };
    let found = old.metadata()?;
    if found.nlink() > 1 {
        // A rename would part it from its other names.
        old.write_all(content.as_bytes())?;
        return Ok(old.set_len(content.len() as u64)?);
    }
    let mut new = tempfile::NamedTempFile::with_prefix_in(TEMP_PREFIX, path.parent().context("it has no folder")?)?;
    new.write_all(content.as_bytes())?;
    std::os::unix::fs::fchown(new.as_file(), Some(found.uid()), Some(found.gid())).context("cannot keep its owner")?;
    fs::set_permissions(new.path(), found.permissions())?;
    new.as_file().sync_all()?;
    Ok(new.persist(&path).map(drop)?)
}
