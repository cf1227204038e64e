//! Who is watching each session, and whether the owner has it on screen.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use live_model::access::{Access, Role};
use live_model::person::Person;
use live_os::home::Home;
use live_os::sync::locked;
use live_os::{doorbell, env};

/// A watcher is dropped this long after its last request. The page sends one every 10 s.
const WATCHER_TIMEOUT: Duration = Duration::from_secs(25);

/// Through a hub the owner goes by the name of their membership.
pub fn person(caller: &Access) -> Person {
    caller.person(if caller.is_through_hub() { caller.name.clone() } else { env::owner_name() })
}

pub struct Presence {
    home: Home,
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
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), sessions: Mutex::default(), version: AtomicU64::default() }
    }

    /// Notes that the caller is reading a session, in a long poll that lasts up to `wait`.
    pub fn note_reading(&self, caller: &Access, session: &str, wait: Duration) {
        let until = Instant::now() + wait + WATCHER_TIMEOUT;
        self.update(caller, session, |watcher| watcher.until = watcher.until.max(until));
    }

    /// Notes that the caller's page has come on screen, is still there, or has gone.
    pub fn note_visible(&self, caller: &Access, session: &str, visible: bool) {
        self.update(caller, session, |watcher| {
            watcher.until = Instant::now() + if visible { WATCHER_TIMEOUT } else { Duration::ZERO };
            watcher.on_screen_until = (visible && caller.role == Role::Owner).then_some(watcher.until);
        });
    }

    fn update(&self, caller: &Access, session: &str, change: impl FnOnce(&mut Watcher)) {
        let before = self.watching(session);
        let name = || person(caller).name;
        let new = || Watcher { name: name(), until: Instant::now(), on_screen_until: None };
        change(locked(&self.sessions).entry(session.into()).or_default().entry(caller.id.clone()).or_insert_with(new));
        if self.watching(session) != before {
            self.version.fetch_add(1, Ordering::Relaxed);
            doorbell::ring(&self.home, []);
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
