//! Changes that could not be written, kept as files until the log takes them.

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};

use super::{Change, Store, Tx};
use live_model::text;
use live_os::doorbell;
use live_os::home::{self, Home};

const EXTENSION: &str = "json";
/// What may wait. Each hook looks at every file, so their number is bounded too.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 20_000;

/// Leaves `changes` for the next write of any process to add, once and in order.
pub fn spool(home: &Home, session: &str, changes: &[Change]) -> Result<()> {
    let files = waiting(home);
    let bytes: u64 = files.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    ensure!(
        files.len() < MAX_FILES && bytes < MAX_BYTES,
        "the log has taken nothing for too long: {} MiB wait in {} spool files",
        bytes >> 20,
        files.len()
    );
    let nanos = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
    let name = format!("{nanos:020}-{}.{EXTENSION}", text::short_id(&text::new_id()));
    home::replace_file(&home.join("spool").join(name), &serde_json::to_vec(&(session, changes))?)?;
    doorbell::ring(home, [session]);
    Ok(())
}

fn waiting(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(home.join("spool")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = files.filter(|path| path.extension().is_some_and(|found| found == EXTENSION)).collect();
    files.sort();
    files
}

/// Adds the spooled changes ahead of the transaction's own, and gives the files to remove after the commit.
pub(super) fn add_waiting(tx: &Tx) -> Result<Vec<PathBuf>> {
    let files = waiting(tx.home());
    for path in &files {
        // The writer before us may just have removed it.
        let Ok(content) = fs::read(path) else { continue };
        let Ok((session, changes)) = serde_json::from_slice::<(String, Vec<Change>)>(&content) else {
            tx.home().log(format_args!("setting {} aside: it is damaged", path.display()));
            let _ = fs::rename(path, path.with_extension("damaged"));
            continue;
        };
        let number = tx.one("SELECT number FROM sessions WHERE id = ?1", [&session], |row| row.get(0))?;
        // The key covers a writer that dies between its commit and removing the file.
        let key = format!("spool:{}", path.file_name().unwrap_or_default().display());
        if let Some(number) = number
            && tx.claim_key(number, &key)?
        {
            tx.apply(&session, changes)?;
        }
    }
    Ok(files)
}

pub(super) fn discard(files: Vec<PathBuf>) {
    for path in files {
        let _ = fs::remove_file(path);
    }
}

impl Store {
    /// Adds whatever is spooled. With nothing spooled it takes no lock.
    pub fn add_spooled(&self) -> Result<()> {
        if waiting(&self.home).is_empty() { Ok(()) } else { self.write(|_| Ok(())) }
    }
}
