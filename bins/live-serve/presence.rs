//! Who is watching each session, and whether the owner has it on screen.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use live_os::doorbell;
use live_os::sync::locked;

use crate::call::Call;

/// How long a sign of life counts. The page gives one every 10 s.
const LASTS: Duration = Duration::from_secs(25);

#[derive(Default)]
pub struct Presence {
    /// By session, then by the id of the watcher's access.
    sessions: Mutex<HashMap<String, HashMap<String, Watcher>>>,
    version: AtomicU64,
}

struct Watcher {
    name: String,
    until: Instant,
    on_screen_until: Option<Instant>,
}

impl Presence {
    /// Notes that the caller reads a session, and will for `wait`.
    pub fn reading(&self, call: &Call, session: &str, wait: Duration) {
        self.update(call, session, |watcher| watcher.until = watcher.until.max(Instant::now() + wait + LASTS));
    }

    /// Notes that the caller's page has come on screen, is still there, or has gone.
    pub fn showing(&self, call: &Call, session: &str, visible: bool) {
        self.update(call, session, |watcher| {
            watcher.until = Instant::now() + if visible { LASTS } else { Duration::ZERO };
            watcher.on_screen_until = (visible && call.is_owner()).then_some(watcher.until);
        });
    }

    fn update(&self, call: &Call, session: &str, change: impl FnOnce(&mut Watcher)) {
        let Some(access) = &call.access else { return };
        let before = self.watching(session);
        let new = || Watcher { name: call.name(), until: Instant::now(), on_screen_until: None };
        change(locked(&self.sessions).entry(session.into()).or_default().entry(access.id.clone()).or_insert_with(new));
        if self.watching(session) != before {
            self.version.fetch_add(1, Ordering::Relaxed);
            doorbell::ring(&call.app.home, []);
        }
    }

    /// Changes when someone comes or goes.
    pub fn version(&self) -> u64 {
        locked(&self.sessions).retain(|_, watchers| {
            let count = watchers.len();
            watchers.retain(|_, watcher| watcher.until > Instant::now());
            self.version.fetch_add((count - watchers.len()) as u64, Ordering::Relaxed);
            !watchers.is_empty()
        });
        self.version.load(Ordering::Relaxed)
    }

    pub fn watching(&self, session: &str) -> BTreeSet<String> {
        let sessions = locked(&self.sessions);
        let watchers = sessions.get(session).into_iter().flat_map(HashMap::values);
        watchers.filter(|watcher| watcher.until > Instant::now()).map(|watcher| watcher.name.clone()).collect()
    }

    pub fn is_on_owners_screen(&self, session: &str) -> bool {
        let sessions = locked(&self.sessions);
        let mut watchers = sessions.get(session).into_iter().flat_map(HashMap::values);
        watchers.any(|watcher| watcher.on_screen_until.is_some_and(|until| until > Instant::now()))
    }
}
