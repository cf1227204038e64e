//! Changes that could not be written, kept as files until the log takes them.
//!
//! A backlog is imported in bounded batches. A session's recorded changes keep their order, because new ones are
//! spooled behind it. Answers, messages, orders and other sessions' events never wait for it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use live_model::text;
use live_os::doorbell;
use live_os::home::{self, Home};

use super::{Change, Store, Tx, gaps};

const EXTENSION: &str = "json";
/// Limits on the whole spool. Each hook lists the folder, so the number of files is bounded too.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 20_000;
/// Limits on one transaction's import. A batch ends with the file that takes it past the size.
const BATCH_BYTES: usize = 256 * 1024;
const BATCH_FILES: usize = 64;

/// Saves `changes` in a file, from which they are later imported once and in order.
pub fn spool(home: &Home, session: &str, changes: &[Change]) -> Result<()> {
    save(home, session, changes).inspect_err(|_| gaps::note_loss(home, session))
}

fn save(home: &Home, session: &str, changes: &[Change]) -> Result<()> {
    let files = waiting(home, None);
    let bytes: u64 = files.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    ensure!(
        files.len() < MAX_FILES && bytes < MAX_BYTES,
        "the log has taken nothing for too long: {} MiB wait in {} spool files",
        bytes >> 20,
        files.len()
    );
    let nanos = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
    let name = format!("{nanos:020}-{}.{}.{EXTENSION}", text::short_id(&text::new_id()), tag(session));
    home::replace_file(&home.join("spool").join(name), &serde_json::to_vec(&(session, changes))?)?;
    doorbell::ring(home, [session]);
    Ok(())
}

/// Names the session in a file's name. It is a digest, because a hook's session id may be any text.
fn tag(session: &str) -> String {
    text::digest(session)[..16].into()
}

/// The files of one session, or of all, oldest first.
fn waiting(home: &Home, session: Option<&str>) -> Vec<PathBuf> {
    let files = fs::read_dir(home.join("spool")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = files.filter(|path| path.extension().is_some_and(|found| found == EXTENSION)).collect();
    if let Some(wanted) = session.filter(|_| !files.is_empty()).map(tag) {
        // A file from format 1 has no tag, so it may belong to any session.
        files.retain(|path| path.with_extension("").extension().is_none_or(|found| *found == *wanted));
    }
    files.sort();
    files
}

impl Store {
    /// Imports all that is spooled now. With nothing spooled it takes no lock.
    pub fn add_spooled(&self) -> Result<()> {
        self.import_in_batches(&waiting(&self.home, None))
    }

    /// The same for one session. Says whether it had a backlog.
    pub fn add_spooled_of(&self, session: &str) -> Result<bool> {
        let files = waiting(&self.home, Some(session));
        self.import_in_batches(&files).map(|()| !files.is_empty())
    }

    /// Imports one batch of a session's backlog. That rings the session's doorbells, so a keeper's loop gets to the next.
    pub fn add_spooled_batch(&self, session: &str) -> Result<()> {
        self.import_one_batch(Some(session))
    }

    pub(super) fn import_one_batch(&self, session: Option<&str>) -> Result<()> {
        match &waiting(&self.home, session)[..] {
            [] => Ok(()),
            files => self.write_step(|tx| tx.import_batch(files)).map(drop),
        }
    }

    fn import_in_batches(&self, mut files: &[PathBuf]) -> Result<()> {
        while !files.is_empty() {
            files = self.write_step(|tx| tx.import_batch(files))?;
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Imports one batch of a session's backlog, and says whether that was all of it.
    pub(super) fn catch_up(&self, session: &str) -> Result<bool> {
        let mut files = waiting(&self.home, Some(session));
        files.retain(|path| !self.imported.borrow().contains(path));
        let is_all = self.import_batch(&files)?.is_empty();
        if is_all { self.mark_gap(session).map(|()| true) } else { Ok(false) }
    }

    /// Imports the first of `files`, and returns the rest.
    fn import_batch<'a>(&self, files: &'a [PathBuf]) -> Result<&'a [PathBuf]> {
        let (mut count, mut bytes) = (0, 0);
        while count < files.len().min(BATCH_FILES) && bytes < BATCH_BYTES {
            bytes += self.import_file(&files[count])?;
            count += 1;
        }
        Ok(&files[count..])
    }

    /// Returns the file's size.
    fn import_file(&self, path: &Path) -> Result<usize> {
        let content = match fs::read(path) {
            // Another process has imported it since it was listed.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
            // An unreadable file is set aside as damaged, or it would hold up its session for ever.
            read => read.unwrap_or_default(),
        };
        self.imported.borrow_mut().insert(path.into());
        let Ok((session, changes)) = serde_json::from_slice::<(String, Vec<Change>)>(&content) else {
            self.home.log(format_args!("setting {} aside: it is damaged", path.display()));
            let _ = fs::rename(path, path.with_extension("damaged"));
            return Ok(content.len());
        };
        // The key prevents a second import if a process dies between its commit and removing the file.
        let key = format!("spool:{}", path.file_name().unwrap_or_default().display());
        if let Some(number) = self.find_session_number(&session)?
            && self.claim_key(number, &key)?
        {
            self.apply_now(&session, &changes)?;
        }
        self.touch(&session);
        Ok(content.len())
    }
}
