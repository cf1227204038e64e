//! Signals for `live-gate -- CMD`: they end the wait, or reach the command once it runs.

use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use live_os::home::Home;
use live_os::signals::{self, Caught};
use live_os::sync::locked;
use live_os::{doorbell, suspend};

pub struct Relay {
    home: Home,
    pub session: String,
    /// Set by a signal that comes before the command has started.
    pub stopped: Arc<AtomicBool>,
    child: Mutex<Option<i32>>,
}

impl Relay {
    pub fn start(home: &Home, session: &str) -> Result<Arc<Self>> {
        let (home, session) = (home.clone(), session.to_owned());
        let relay = Arc::new(Self { home, session, stopped: Arc::default(), child: Mutex::default() });
        let hearing = Arc::clone(&relay);
        signals::catch(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP], move |heard| hearing.hear(heard))?;
        Ok(relay)
    }

    /// For `live stop`.
    pub fn stop(&self) {
        self.hear(Caught { signal: SIGTERM, sender: std::process::id() as i32 });
    }

    /// Starts the command, unless a signal came first.
    pub fn spawn(&self, command: &mut Command) -> Option<std::io::Result<Child>> {
        let mut child = locked(&self.child);
        let spawn = || command.spawn().inspect(|running| *child = Some(running.id() as i32));
        (!self.stopped.load(Ordering::Relaxed)).then(spawn)
    }

    fn hear(&self, Caught { signal, sender }: Caught) {
        if signal == SIGTSTP {
            return suspend::stop_between_writes();
        }
        let child = locked(&self.child);
        match *child {
            // The terminal signals the command itself, except that its hang-up may go to us alone.
            Some(_) if sender == 0 && signal != SIGHUP => {}
            Some(pid) => signals::send(pid, signal),
            None => {
                self.stopped.store(true, Ordering::Relaxed);
                doorbell::ring(&self.home, [self.session.as_str()]);
            }
        }
    }
}
