//! Asking on a thread of its own, for a keeper that must go on reading its agent meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow};
use live_model::call::Call;
use live_model::event::PermissionAnswer;
use live_os::doorbell;
use live_os::home::Home;
use live_store::Store;

use super::wait::{Ask, Gate};

/// A request whose answer a thread waits for. Dropping it withdraws the request, if that is still open.
pub struct BackgroundAsk {
    home: Home,
    session: String,
    abandoned: Arc<AtomicBool>,
}

impl BackgroundAsk {
    /// `done` runs on the thread. It gets every failure of the gate as an error, a panic too.
    pub fn start(
        home: &Home,
        session: &str,
        call: Call,
        ask: Ask,
        done: impl FnOnce(Result<PermissionAnswer>) + Send + 'static,
    ) -> Result<Self> {
        let handle = Self { home: home.clone(), session: session.into(), abandoned: Arc::default() };
        let (home, session, abandoned) = (home.clone(), session.to_owned(), Arc::clone(&handle.abandoned));
        let wait = move || {
            let store = Store::open(&home)?;
            let mut gate = Gate::new(&store, &session)?;
            gate.abandoned = abandoned;
            // A headless run interrupts its agent as soon as it has passed the denial on.
            gate.patience.stops_turn = gate.session().headless;
            gate.ask(&call, ask, Vec::new())
        };
        let run =
            move || done(catch_unwind(AssertUnwindSafe(wait)).unwrap_or_else(|_| Err(anyhow!("the gate crashed"))));
        std::thread::Builder::new().spawn(run).context("cannot start a thread for the request")?;
        Ok(handle)
    }
}

impl Drop for BackgroundAsk {
    fn drop(&mut self) {
        self.abandoned.store(true, Ordering::Relaxed);
        doorbell::ring(&self.home, [self.session.as_str()]);
    }
}
