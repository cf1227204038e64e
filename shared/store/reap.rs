//! Closing what dead processes left open. Any process can do it, so it depends on none staying alive.

use std::fs::DirEntry;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Store;
use live_model::event::PermissionAnswer;
use live_os::{doorbell, home, lock};

/// Newer files are left alone, because a starting keeper creates its folder before it takes its lock.
const STARTUP_GRACE: Duration = Duration::from_secs(60);

impl Store {
    pub fn keeper_alive(&self, session: &str) -> bool {
        lock::is_held(&self.home.keeper_lock(session))
    }

    /// Withdraws requests whose gate died, ends sessions whose keeper died, and imports a batch of the spool.
    /// Call it before showing sessions or requests. With nothing to do it writes nothing.
    pub fn reap(&self) -> Result<()> {
        let imported = self.import_one_batch(None);
        let running: Vec<String> = self.all("SELECT id FROM sessions WHERE ended_at IS NULL", [], |row| row.get(0))?;
        for session in running.iter().filter(|session| !self.keeper_alive(session)) {
            self.write(|tx| {
                // The session's last events, and its exit code, may still be in the spool.
                let is_over = !tx.keeper_alive(session) && tx.catch_up(session)?;
                if is_over { tx.end_session(session, None) } else { Ok(()) }
            })?;
            self.clear_if_dead(session);
        }
        self.withdraw_unawaited().and(imported)
    }

    pub fn withdraw_unawaited(&self) -> Result<()> {
        let sql = "SELECT sessions.id, requests.id FROM requests INDEXED BY open_requests
            JOIN sessions ON session = number WHERE answer_event IS NULL";
        let open: Vec<(String, String)> = self.all(sql, [], |row| row.try_into())?;
        for (session, request) in open.iter().filter(|(session, request)| !self.is_awaited(session, request)) {
            self.write(|tx| tx.settle(PermissionAnswer::withdrawn(request, "the agent stopped waiting")))?;
            let _ = std::fs::remove_file(self.home.request_lock(session, request));
        }
        Ok(())
    }

    /// Removes what killed processes left on disk: doorbell sockets, half-written files, and the folders of
    /// keepers that died before their session began or after it ended.
    pub fn sweep(&self) {
        doorbell::ring_all(&self.home);
        let stale = |folder: PathBuf| {
            let age = |entry: &DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            std::fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .filter(move |entry| age(entry) > Some(STARTUP_GRACE))
        };
        // `LIVE_HOME` may name a folder whose `run` holds the user's own files.
        let names = stale(self.home.join("run")).filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| uuid::Uuid::try_parse(name).is_ok()).for_each(|session| self.clear_if_dead(&session));
        let files = stale(self.home.path().into()).chain(stale(self.home.join("spool")));
        for unfinished in files.filter(|entry| entry.file_name().to_string_lossy().starts_with(home::TEMP_PREFIX)) {
            let _ = std::fs::remove_file(unfinished.path());
        }
    }

    fn clear_if_dead(&self, session: &str) {
        if !self.keeper_alive(session) {
            self.home.clear_session(session);
        }
    }
}
