//! A session's keeper: the process that lives exactly as long as the session. It holds the lock, follows the
//! agent, delivers messages, carries out orders and cleans up.

mod controls;
mod courier;
mod dialog_watch;
mod driver;
mod duties;
mod gap_watch;
mod hold;
mod orders;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};

pub use controls::commands;
pub use driver::{Context, Delivery, Driver, Unsteerable};
pub use hold::{Hold, HoldRecorder, hold_reason};

use crate::server;
use live_model::text;
use live_os::doorbell::{Doorbell, Waker};
use live_os::home::{self, Home};
use live_os::lock::Lock;
use live_os::sync::locked;
use live_store::{Change, NewSession, Store};

/// How long the end of a session may spend on packing its events. The person waits for their shell meanwhile.
const PACKING_TIME: Duration = Duration::from_millis(50);

static KEPT_HERE: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(crate) fn is_kept_here(session: &str) -> bool {
    locked(&KEPT_HERE).iter().any(|kept| kept == session)
}

/// The claim on a session's id and folder. Dropping it removes the folder.
pub struct Keeper {
    home: Home,
    session: String,
    duties: Option<Duties>,
    at_end: Option<Box<dyn FnOnce() + Send>>,
    _lock: Lock,
}

struct Duties {
    thread: JoinHandle<()>,
    ending: Arc<AtomicBool>,
    waker: Waker,
}

impl Keeper {
    /// Claims a new session, or the ended one with this id. Nothing is recorded until [`Keeper::begin`],
    /// so the agent can first be wired with files in [`Keeper::dir`].
    pub fn claim(store: &Store, reopen: Option<&str>) -> Result<Self> {
        let session = reopen.map_or_else(text::new_id, str::to_owned);
        let home = store.home().clone();
        home::private_dir(&home.session_dir(&session)).context("cannot create the session's folder")?;
        let lock = Lock::take(&store.home().keeper_lock(&session), Duration::from_millis(500))?
            .with_context(|| format!("session {} is still running", text::short_id(&session)))?;
        locked(&KEPT_HERE).push(session.clone());
        Ok(Self { home, session, duties: None, at_end: None, _lock: lock })
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    /// A private folder that goes when the session ends.
    pub fn dir(&self) -> PathBuf {
        self.home.session_dir(&self.session)
    }

    /// Records the session's start, and what masking needs to know the secrets in its environment.
    pub fn begin(&self, store: &Store, new: &NewSession) -> Result<()> {
        let project = new.project();
        let secrets = live_store::secret_notes(&self.session, std::env::vars_os());
        store.write(|tx| {
            tx.start_session(&self.session, new, project).and_then(|()| tx.apply(&self.session, &secrets))
        })?;
        // A session that has no gate has no use for the notice.
        let problem =
            store.in_force(&store.session(&self.session)?)?.1.problem.filter(|_| new.gating != live_store::Gating::Off);
        problem
            .map_or(Ok(()), |text| store.record(&self.session, vec![live_model::event::NewEvent::notice(text).into()]))
    }

    /// Starts the keeper's background thread. `stop` ends the agent, for `live stop`.
    pub fn serve(&mut self, driver: Box<dyn Driver>, stop: impl FnMut() + Send + 'static) -> Result<()> {
        server::keep_running(&self.home);
        let bell = Doorbell::for_session(&self.home, &self.session)?;
        let context = Context { store: Store::open(&self.home)?, session: self.session.clone(), waker: bell.waker() };
        let (waker, ending) = (bell.waker(), Arc::new(AtomicBool::new(false)));
        let seen_ending = Arc::clone(&ending);
        let thread = std::thread::spawn(move || duties::run(&context, &bell, driver, stop, &seen_ending));
        self.duties = Some(Duties { thread, ending, waker });
        Ok(())
    }

    /// Has `work` run after the agent's last events are recorded, and before the session's end is.
    pub fn at_end(&mut self, work: impl FnOnce() + Send + 'static) {
        self.at_end = Some(Box::new(work));
    }

    /// Records the session's end, and packs its events. If the log is locked, the end waits in the spool.
    pub fn end(mut self, store: &Store, exit_code: Option<i32>) {
        if let Some(duties) = self.duties.take() {
            duties.ending.store(true, Ordering::Relaxed);
            duties.waker.wake();
            let _ = duties.thread.join();
        }
        if let Some(work) = self.at_end.take() {
            work();
        }
        if let Err(error) = store.record(&self.session, vec![Change::Ended { exit_code }]) {
            self.home.log(format_args!("cannot record the end of session {}: {error:#}", self.session));
        }
        // The server packs whatever is left, and reports what goes wrong.
        let _ = store.with_short_timeout(|store| store.pack_session(&self.session, Instant::now() + PACKING_TIME));
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.home.clear_session(&self.session);
    }
}
