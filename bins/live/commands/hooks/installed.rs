//! Editing agents' settings files, and remembering what was changed in each so that it can be put back.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use live_agents::drop_in::{self, Change, DropIn, Settings};
use live_os::home::{self, Home};
use live_os::lock::Lock;
use live_os::{lines, paths};
use live_store::Gating;
use serde::{Deserialize, Serialize};

use crate::{output, user_file};

const RECORD: &str = "installed-hooks.json";
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Installed {
    record: PathBuf,
    /// By the file's real path, since several links may lead to it.
    files: BTreeMap<PathBuf, Entry>,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The path by which the agent reads the file.
    file: PathBuf,
    /// Whether the file did not exist before.
    created: bool,
    changes: Vec<Change>,
}

impl Installed {
    /// Without a readable record, hooks are treated as pasted by hand.
    pub fn open(home: &Home) -> Result<Self> {
        let lock =
            Lock::take(&home.wiring_lock(), LOCK_TIMEOUT)?.context("another live is editing an agent's files")?;
        let record = home.join(RECORD);
        let files = std::fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Self { record, files: files.unwrap_or_default(), _lock: lock })
    }

    /// The files that hooks were installed in, whichever variable chose their folder.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.values().map(|entry| entry.file.clone()).collect()
    }

    /// Returns the settings that were changed beside the hooks, or `None` if the file was as it should be.
    pub fn add(&mut self, agent: &dyn DropIn, file: &Path, gating: Gating) -> Result<Option<Vec<Change>>> {
        let mut edit = || -> Result<_> {
            let (before, mut settings) = self.without_hooks(agent, file)?;
            let changes = drop_in::add(agent, file, &mut settings, gating)?;
            let is_changed = before.as_deref() != Some(&settings.text());
            if is_changed {
                user_file::write(file, &settings.text())?;
            }
            let created = before.is_none() || self.files.get(&real(file)).is_some_and(|entry| entry.created);
            self.files.insert(real(file), Entry { file: file.into(), created, changes: changes.clone() });
            Ok(is_changed.then_some(changes))
        };
        let changes = edit().with_context(|| format!("cannot add the hooks to {}", output::path(file)))?;
        self.save().map(|()| changes)
    }

    /// Returns whether there was anything to remove.
    pub fn remove(&mut self, agent: &dyn DropIn, file: &Path) -> Result<bool> {
        let edit = || -> Result<bool> {
            let (before, settings) = self.without_hooks(agent, file)?;
            let (after, created) = (settings.text(), self.files.get(&real(file)).is_some_and(|entry| entry.created));
            match before {
                Some(before) if before != after && created && matches!(after.trim(), "" | "{}") => {
                    std::fs::remove_file(real(file))?;
                }
                Some(before) if before != after => user_file::write(file, &after)?,
                _ => return Ok(false),
            }
            Ok(true)
        };
        let removed = edit().with_context(|| format!("cannot remove the hooks from {}", output::path(file)))?;
        self.files.remove(&real(file));
        self.save().map(|()| removed)
    }

    /// The file's text if it exists, and its settings without anything of ours.
    fn without_hooks(&self, agent: &dyn DropIn, file: &Path) -> Result<(Option<String>, Settings)> {
        let text = match lines::read_file_exactly(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text?),
        };
        let mut settings = Settings::new(file, text.as_deref().unwrap_or_default())?;
        let recorded = self.files.get(&real(file)).map(|entry| &entry.changes[..]);
        drop_in::remove(agent, file, &mut settings, recorded)?;
        Ok((text, settings))
    }

    fn save(&self) -> Result<()> {
        if self.files.is_empty() {
            let _ = std::fs::remove_file(&self.record);
            return Ok(());
        }
        home::replace_file(&self.record, &serde_json::to_vec(&self.files)?)
    }
}

fn real(file: &Path) -> PathBuf {
    paths::resolve(&std::path::absolute(file).unwrap_or_else(|_| file.into()), ".")
}
