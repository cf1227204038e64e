//! A file as it is in the project now.

use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::change::{EXECUTABLE, Entry, REGULAR, SYMLINK};
use crate::file::Folders;
use crate::repository::Blobs;
use crate::snapshot::MAX_FILE_BYTES;

/// A file's mode as git names it, and its bytes. A symlink's bytes are its target.
#[derive(Clone, PartialEq)]
pub struct Content {
    pub mode: String,
    pub bytes: Vec<u8>,
}

impl Content {
    pub fn of(blobs: &mut Blobs, entry: Option<&Entry>) -> Result<Option<Self>> {
        entry.map(|entry| Ok(Self { mode: entry.mode.clone(), bytes: blobs.read(&entry.blob)? })).transpose()
    }

    /// The file with its permissions. `None` if there is nothing, or a folder. An error says why it must be left alone.
    pub fn on_disk(root: &Path, path: &str) -> Result<Option<(Self, u32)>> {
        let Some(found) = Folders::new(root).look_up(path)?.filter(|found| !found.is_dir()) else { return Ok(None) };
        let (mode, bytes) = if found.is_symlink() {
            (SYMLINK, fs::read_link(root.join(path))?.into_os_string().into_vec())
        } else {
            ensure!(found.is_file(), "it is no longer a regular file");
            ensure!(found.len() <= MAX_FILE_BYTES, "it has grown past {} MiB", MAX_FILE_BYTES >> 20);
            (if found.mode() & 0o100 == 0 { REGULAR } else { EXECUTABLE }, fs::read(root.join(path))?)
        };
        Ok(Some((Self { mode: mode.into(), bytes }, found.mode() & 0o777)))
    }

    pub fn is_symlink(&self) -> bool {
        self.mode == SYMLINK
    }
}
