//! Turns the server's one doorbell into wake-ups for just the threads that a change concerns.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError, Weak};
use std::time::Duration;

use anyhow::Result;
use live_model::clock;
use live_os::sync::locked;
use live_store::Store;

use crate::presence::Presence;

/// Versions stay below this, so that JavaScript's numbers hold them exactly.
const VERSION_LIMIT: u64 = 1 << 53;

pub struct Hub {
    everything: Arc<Topic>,
    sessions: Mutex<HashMap<String, Weak<Topic>>>,
    /// What the last look found: SQLite's count of commits, who is watching, and who has access.
    seen: Mutex<(i64, u64, u64)>,
}

/// Something to wait on. Read its `count`, then read the log, then wait for another count.
#[derive(Default)]
pub struct Topic {
    count: Mutex<u64>,
    changed: Condvar,
    session_version: Mutex<Option<u64>>,
}

impl Topic {
    pub fn count(&self) -> u64 {
        *locked(&self.count)
    }

    pub fn wait(&self, seen: u64, limit: Duration) {
        let waited = self.changed.wait_timeout_while(locked(&self.count), limit, |count| *count == seen);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }

    pub fn wake(&self) {
        *locked(&self.count) += 1;
        self.changed.notify_all();
    }
}

impl Default for Hub {
    fn default() -> Self {
        // The count is also the owner's version, which a restarted server must not repeat.
        let everything = Topic { count: Mutex::new(clock::now() as u64 * 1000), ..Topic::default() };
        Self { everything: everything.into(), sessions: Mutex::default(), seen: Mutex::default() }
    }
}

impl Hub {
    /// The topic of one session, or of all.
    pub fn topic(&self, session: Option<&str>) -> Arc<Topic> {
        let Some(session) = session else { return Arc::clone(&self.everything) };
        let mut sessions = locked(&self.sessions);
        sessions.get(session).and_then(Weak::upgrade).unwrap_or_else(|| {
            let topic = Arc::default();
            sessions.insert(session.into(), Arc::downgrade(&topic));
            topic
        })
    }

    /// Wakes those for whom something has changed. `store` is never written through.
    pub fn look(&self, store: &Store, presence: &Presence) -> Result<()> {
        let commits = store.one("PRAGMA data_version", [], |row| row.get(0))?.unwrap_or(0);
        let sql = "SELECT count(*), total(made_at) FROM access";
        let access = store.one(sql, [], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, f64>(1)?.to_bits())))?;
        let found = (commits, presence.version(), digest(access));
        let before = std::mem::replace(&mut *locked(&self.seen), found);
        if found == before {
            return Ok(());
        }
        self.everything.wake();
        let mut topics = Vec::new();
        locked(&self.sessions)
            .retain(|id, topic| topic.upgrade().map(|topic| topics.push((id.clone(), topic))).is_some());
        for (session, topic) in topics {
            let version = session_version(store, presence, &session).ok();
            let was = std::mem::replace(&mut *locked(&topic.session_version), version);
            // After a change of access every waiter checks that it may still wait.
            if version != was || version.is_none() || found.2 != before.2 {
                topic.wake();
            }
        }
        Ok(())
    }
}

/// A number that changes with anything that a session's viewers see.
pub fn session_version(store: &Store, presence: &Presence, id: &str) -> Result<u64> {
    let session = serde_json::to_string(&store.session(id)?)?;
    let (streaming, sent) = (store.note(id, live_store::STREAMING)?, crate::view::sent_ids(store, id)?);
    Ok(digest((session, streaming, sent, presence.watching(id))) % VERSION_LIMIT)
}

/// Keyed, or a guest could try guesses of a masked secret against the version.
fn digest(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}
