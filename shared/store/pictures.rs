//! The pictures that tools give an agent. They are files beside the log, and go when their session is deleted.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use live_model::event::{Body, NewEvent};
use live_model::refusal::Refusal;
use live_model::{picture, text};
use live_os::home::{self, Home};

use super::Store;

const MAX_SESSION_BYTES: u64 = 500 << 20;

/// Saves a picture, and gives its event, or a notice if it cannot be kept.
pub(super) fn keep(home: &Home, session: &str, call: &str, base64: &str) -> Option<NewEvent> {
    let (extension, bytes) = picture::decode(base64)?;
    let file = format!("{}.{extension}", &text::digest(base64)[..16]);
    let key = format!("picture:{call}:{file}");
    let event = match save(home.pictures_dir(session), &file, &bytes) {
        Ok(()) => NewEvent::new(Body::Picture { call: call.into(), file }),
        Err(error) => NewEvent::notice(format!("A picture was not kept: {error:#}")),
    };
    Some(event.once(key))
}

fn save(folder: PathBuf, file: &str, bytes: &[u8]) -> Result<()> {
    if folder.join(file).exists() {
        return Ok(());
    }
    let files = fs::read_dir(&folder).into_iter().flatten().flatten();
    let held: u64 = files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
    ensure!(
        held + bytes.len() as u64 <= MAX_SESSION_BYTES,
        "a session's pictures hold at most {} MiB",
        MAX_SESSION_BYTES >> 20
    );
    home::replace_file(&folder.join(file), bytes)
}

impl Store {
    /// The bytes of the picture that a `picture` event names.
    pub fn picture(&self, session: &str, file: &str) -> Result<Vec<u8>> {
        let read = picture::media_type(file).and_then(|_| fs::read(self.home.pictures_dir(session).join(file)).ok());
        read.context(Refusal::Unknown("the session has no such picture".into()))
    }
}
