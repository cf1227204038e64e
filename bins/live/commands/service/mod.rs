//! `live daemon` as a service of systemd or launchd.

mod definition;
mod launchd;
mod manager;
mod systemd;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use live_model::text;
use live_os::home::Home;
use live_os::lines;
use live_os::program::{self, say};
use live_session::server::{self, Server};

use crate::{output, user_file};
use definition::Definition;
use manager::Manager;

const START_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Service {
    manager: &'static dyn Manager,
    file: PathBuf,
}

impl Service {
    pub fn of_this_system() -> Result<Self> {
        let has_launchd = program::find("launchctl".as_ref()).is_ok();
        let manager: &dyn Manager = if has_launchd { &launchd::Launchd } else { &systemd::Systemd };
        Ok(Self { manager, file: manager.file()? })
    }

    pub fn install(&self, home: &Home, folders: &[PathBuf]) -> Result<()> {
        let (shown, old, daemon) = (output::path(&self.file), self.read()?, running_daemon(home));
        ensure!(old.as_deref().is_none_or(runs_daemon), "{shown} exists, and does not run `live daemon`");
        if let (None, Some(daemon)) = (&old, &daemon) {
            bail!("`live daemon` is running already (process {}); stop it first", daemon.pid);
        }
        let new = self.signed(&self.manager.render(&Definition::new(home, folders)?));
        old.as_deref().map_or(Ok(None), |old| self.keep_if_edited(old))?.iter().for_each(say);
        user_file::write(&self.file, &new).with_context(|| format!("cannot write {shown}"))?;
        self.manager.start(&self.file).with_context(|| format!("wrote {shown}, but the service did not start"))?;
        say(format_args!("wrote {shown}"));
        match wait_for_new_daemon(home, daemon.map(|old| old.pid)) {
            Some(daemon) => say(format_args!("the service serves {}, and starts at each login", daemon.url())),
            None => say("the service was started, but does not answer yet; `live doctor` shows whether it does"),
        }
        if folders.is_empty() {
            say("to start sessions from the page, install it again with --dir FOLDER");
        }
        say(self.manager.advice());
        Ok(())
    }

    /// Returns what was done. Running sessions go on.
    pub fn remove(&self) -> Result<Vec<String>> {
        let Some(old) = self.read()?.filter(|old| runs_daemon(old)) else { return Ok(Vec::new()) };
        let shown = output::path(&self.file);
        let mut done = Vec::from_iter(self.keep_if_edited(&old)?);
        // A service that is not loaded cannot be stopped, and its file must still go.
        done.extend(self.manager.stop(&self.file).err().map(|error| format!("no service was stopped: {error:#}")));
        match std::fs::remove_file(&self.file) {
            // systemd removes a unit that is a link when it disables it.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {shown}"))?,
        }
        self.manager.forget();
        done.push(format!("removed the service {shown}"));
        Ok(done)
    }

    fn read(&self) -> Result<Option<String>> {
        match lines::read_file(&self.file) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            text => text.map(Some).with_context(|| format!("cannot read {}", output::path(&self.file))),
        }
    }

    /// Adds a last line by which a later run can tell whether the user has edited the file.
    fn signed(&self, body: &str) -> String {
        let note =
            format!("Written by live, which replaces this file. Checksum {}", text::short_id(&text::digest(body)));
        format!("{body}{}\n", self.manager.comment(&note))
    }

    /// A file that the user wrote or edited may hold their API keys, so a copy is kept.
    fn keep_if_edited(&self, old: &str) -> Result<Option<String>> {
        let body = &old[..old.trim_end().rfind('\n').map_or(0, |line_break| line_break + 1)];
        if self.signed(body) == old {
            return Ok(None);
        }
        let names = (1..).map(|number| self.file.with_added_extension(format!("saved-{number}")));
        let copy = names.into_iter().find(|name| !name.exists()).context("no free name")?;
        user_file::write(&copy, old)?;
        Ok(Some(format!("kept your own version as {}", output::path(&copy))))
    }
}

/// Someone else's service may have the same name.
fn runs_daemon(file: &str) -> bool {
    let unquoted = file.replace("</string>", "").replace("<string>", " ").replace(['"', '\''], "");
    let words: Vec<_> = unquoted.split_whitespace().collect();
    words.windows(2).any(|pair| (pair[0].ends_with("live") && pair[1] == "daemon") || pair[0].ends_with("live-serve"))
}

fn running_daemon(home: &Home) -> Option<Server> {
    server::running(home).filter(|server| server.daemon)
}

fn wait_for_new_daemon(home: &Home, old_pid: Option<i32>) -> Option<Server> {
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        let daemon = running_daemon(home).filter(|daemon| Some(daemon.pid) != old_pid);
        if daemon.is_some() || Instant::now() >= deadline {
            return daemon;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
